// What each command of npurig does, once its arguments are parsed. Each returns the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace npurig::cli {

constexpr int kBadUsage = 2;
constexpr int kRigFailed = 125;

struct Arguments {
  std::string invoked_as;
  std::vector<std::string> paths;
  std::optional<std::uint64_t> seed;
  std::optional<double> timeout_s;
  std::string output_folder;
  std::string junit_file;
  bool json = false;
  std::vector<std::string> faults;

  // run
  std::optional<unsigned> jobs;
  std::string shard;

  // exec
  std::string scenario;
  std::vector<std::string> program;
  std::string side = "host";
  double time_scale = 1;
  bool strict = false;
};

int run_scenarios(const Arguments& arguments);
int exec_program(const Arguments& arguments);
int show_status();
int check_scenarios(const Arguments& arguments);

}  // namespace npurig::cli
