#include "scenarios/replay/call_logs.h"

#include <filesystem>
#include <map>

#include "proto/abi/functions.h"
#include "scenarios/engine/source.h"
#include "system/base/files.h"
#include "system/base/text.h"

namespace npurig::replay {
namespace {

template <class Number>
bool take_number(std::string_view& line, Number& number) {
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos) return false;
  number = number_in<Number>(line.substr(0, space)).value_or(-1);
  line.remove_prefix(space + 1);
  return number >= 0;
}

Result<LoggedStep> parse_line(std::string_view line) {
  LoggedStep logged;
  if (!take_number(line, logged.thread) || !take_number(line, logged.began_ns) ||
      !take_number(line, logged.ended_ns)) {
    return fail("it does not begin with a thread and two times");
  }
  NPURIG_TRY(engine::Source("its step", line).parse_into(logged.step));
  if (!logged.step.has_tdt_emit_entry() && !abi::find_function(logged.step.call().function()))
    return fail("it names no function");
  return logged;
}

}  // namespace

Result<std::vector<LoggedStep>> parse_call_log(int process, std::string_view text) {
  std::vector<LoggedStep> steps;
  std::map<int, LoggedStep> under_way;  // By thread.
  for (std::size_t number = 1, end = 0; (end = text.find('\n')) != std::string_view::npos;
       ++number) {
    Result<LoggedStep> logged = parse_line(text.substr(0, end));
    if (!logged)
      return fail_in(fmt::format("line {} of the log of process {}", number, process),
                     logged.error());
    text.remove_prefix(end + 1);
    logged->process = process;
    under_way.erase(logged->thread);
    (logged->ended_ns == 0 ? under_way[logged->thread] : steps.emplace_back()) = *std::move(logged);
  }
  for (auto& [thread, logged] : under_way) steps.push_back(std::move(logged));
  return steps;
}

Result<std::vector<LoggedStep>> read_call_logs(const std::string& folder) {
  std::vector<LoggedStep> steps;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().has_extension())
      return fail("some calls could not be logged in {}: is it full?", folder);
    NPURIG_ASSIGN(const Bytes content, read_file(entry.path(), UINT64_MAX));
    NPURIG_ASSIGN(std::vector own,
                  parse_call_log(std::stoi(entry.path().filename()), text_of(content.view())));
    std::ranges::move(own, std::back_inserter(steps));
  }
  if (error) return fail("cannot read {}: {}", folder, error.message());
  return steps;
}

}  // namespace npurig::replay
