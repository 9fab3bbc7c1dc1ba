// The commands that reach into a device which is running: npurig status and hold.
#include <unistd.h>

#include <iostream>

#include "scenarios/cli/console.h"
#include "scenarios/engine/observe.h"
#include "system/base/files.h"

namespace npurig::cli {
namespace {

void answer(const std::string& text) {
  (void)write_all(STDIN_FILENO, bytes_of({text.c_str(), text.size() + 1}), "the answer");
}

}  // namespace

int show_status(const Arguments& /*arguments*/) {
  const Result<std::string> text = engine::describe_live_machines();
  if (!text) return complain(kBadUsage, text.error());
  print(*text);
  return 0;
}

// The program that the GoogleTest fixture runs under `npurig exec`. Its standard input is a socket,
// on which each message ends in a zero byte. It sends its environment and an empty message. Then it
// answers each fault rule with an error or an empty message, until the socket is closed.
int hold_device(const Arguments& /*arguments*/) {
  for (char** variable = environ; *variable != nullptr; ++variable) answer(*variable);
  answer("");
  for (std::string rule; std::getline(std::cin, rule, '\0');) {
    const Result<> added = engine::add_fault_to_own_machine(rule);
    answer(added ? "" : added.error().message);
  }
  return 0;
}

}  // namespace npurig::cli
