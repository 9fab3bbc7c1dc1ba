// The command line of npuprof.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "system/tools/npuprof_command.h"

int main(int argc, char** argv) {
  std::string input;
  std::string out;
  CLI::App app("Reads the profiling data of Ascend NPUs.", "npuprof");
  app.set_version_flag("--version", "npuprof " NPURIG_VERSION);
  app.footer(
      "Example:\n  npuprof export PROF_000001_* --out report\n\n"
      "Exit status: 0 exported, 1 nothing to export or not written, 2 bad usage or input.");
  CLI::App* command =
      app.add_subcommand("export", "Write a timeline for Perfetto, and tables of calls and ops");
  command->add_option("DIR", input, "A PROF_* directory, or a folder that holds one")
      ->type_name("")
      ->required();
  command->add_option("--out", out, "The folder for the files; it is made if missing")
      ->type_name("DIR")
      ->required();
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : npurig::prof::kBadUsage;
  }
  if (command->parsed()) return npurig::prof::run_export(input, out);
  std::cerr << app.help();
  return npurig::prof::kBadUsage;
}
