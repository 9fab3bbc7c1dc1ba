// The command line of npudump.
#include <unistd.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>

#include "system/tools/subcommand.h"

namespace npurig::tools {
namespace {

void add_subcommand(CLI::App& app, const Subcommand& subcommand, Arguments& arguments) {
  CLI::App* parser = app.add_subcommand(subcommand.name, subcommand.summary);
  for (const Option& option : subcommand.options) {
    const auto keep = [&](const std::string& value) { arguments[option.name] = value; };
    if (option.name.starts_with('-') && option.value_name.empty()) {
      parser->add_flag_callback(option.name, [keep] { keep(""); }, option.help);
    } else {
      parser->add_option_function<std::string>(option.name, keep, option.help)
          ->type_name(option.value_name)
          ->required(option.required);
    }
  }
  std::string footer = "Examples:";
  for (const std::string& example : subcommand.examples) footer += "\n  " + example;
  parser->footer(footer);
}

void on_lost_mapping(int /*signal*/) {
  constexpr std::string_view kText = "npudump: a file shrank or failed while it was being read\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kText.data(), kText.size());
  _exit(kBadFile);
}

int run(const Subcommand& subcommand, const Arguments& arguments) {
  std::signal(SIGBUS, on_lost_mapping);
  const Result<int> status = subcommand.run(arguments);
  if (!status) std::cerr << "npudump: " << status.error().message << '\n';
  return status.value_or(kBadUsage);
}

int run_command_line(int argc, char** argv) {
  const std::vector subcommands = {inspect_subcommand(), convert_subcommand(), stats_subcommand(),
                                   watch_subcommand(), compare_subcommand()};
  Arguments arguments;
  CLI::App app("Reads the tensor dump files of Ascend NPUs.", "npudump");
  app.set_version_flag("--version", "npudump " NPURIG_VERSION);
  std::string footer = "Examples:\n";
  for (const Subcommand& subcommand : subcommands) {
    add_subcommand(app, subcommand, arguments);
    footer += "  " + subcommand.examples.front() + "\n";
  }
  app.require_subcommand(0, 1);
  app.footer(footer + "\nExit status: 0 done, 1 a hit, a departure or a bad file, 2 bad usage.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (app.got_subcommand(subcommand.name)) return run(subcommand, arguments);
  }
  std::cerr << app.help();
  return kBadUsage;
}

}  // namespace
}  // namespace npurig::tools

int main(int argc, char** argv) { return npurig::tools::run_command_line(argc, argv); }
