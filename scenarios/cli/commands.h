// What each command of npurig does, once its arguments are parsed. Each returns the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace npurig::cli {

constexpr int kBadUsage = 2;
constexpr int kRigFailed = 125;
constexpr const char* kEmulator = "emulator";

struct Arguments {
  std::string invoked_as;
  std::vector<std::string> paths;
  std::optional<std::uint64_t> seed;
  std::optional<double> timeout_s;
  std::string output_folder;
  std::string junit_file;
  bool json = false;
  std::vector<std::string> faults;
  std::optional<unsigned> jobs;
  std::string shard;

  std::string target = kEmulator;
  std::string cann;
  std::string devices;

  // Of the commands that take a program.
  std::string scenario;
  std::vector<std::string> program;
  std::string side = "host";
  double time_scale = 1;
  bool strict = false;
  bool guests = false;  // Set by the fixture alone.

  // explore
  std::optional<std::uint64_t> runs;
  std::optional<double> seconds;
  // sweep
  std::uint64_t most_calls = 20;
  bool all_layers = false;
  // record
  std::string recording = "recorded.txtpb";
  bool payloads = false;
};

// run_commands.cc
int run_scenarios(const Arguments& arguments);
int exec_program(const Arguments& arguments);
int check_scenarios(const Arguments& arguments);

// search_commands.cc
int explore_scenarios(const Arguments& arguments);
int sweep_subject(const Arguments& arguments);
int shrink_scenario(const Arguments& arguments);

// replay_commands.cc
int record_program(const Arguments& arguments);
int diff_traces(const Arguments& arguments);

// live_commands.cc
int show_status(const Arguments& arguments);
int hold_device(const Arguments& arguments);

}  // namespace npurig::cli
