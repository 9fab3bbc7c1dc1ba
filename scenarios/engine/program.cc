#include "scenarios/engine/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "emulator/device/processes.h"
#include "emulator/lib/hooks.h"
#include "scenarios/engine/validate.h"
#include "scenarios/lab/link.h"
#include "system/base/process.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

constexpr std::size_t kMostCapturedBytes = std::size_t{1} << 30;

// Null if the program can use the emulator's libraries as they are, or those of the lab.
Result<std::unique_ptr<lab::Tree>> tree_for(const ProgramOptions& options,
                                            const Program::Setting& setting) {
  lab::TreeOptions tree{.shims = options.log_folder.empty() ? "" : setting.installation.lab};
  for (const FaultSpec& fault : setting.script.faults) {
    if (!fault.rule.absent().empty()) tree.absent.insert(fault.rule.absent());
  }
  if (!tree.shims.empty() && !tree.absent.empty())
    return fail("nothing can be absent while a program is recorded");
  if (setting.lab != nullptr || (tree.shims.empty() && tree.absent.empty())) return nullptr;
  NPURIG_ASSIGN(lab::Tree made, lab::Tree::create(setting.installation.cann, tree));
  return std::make_unique<lab::Tree>(std::move(made));
}

Result<std::vector<std::pair<std::string, std::string>>> environment_for(
    const ProgramOptions& options, const Program::Setting& setting, const std::string& cann) {
  const char* search_path = std::getenv("LD_LIBRARY_PATH");  // NOLINT(concurrency-mt-unsafe)
  const bool has_search_path = search_path != nullptr && *search_path != '\0';
  const bool on_device = options.side == device::Side::kDevice;
  std::vector<std::pair<std::string, std::string>> environment{
      {"LD_LIBRARY_PATH",
       cann + "/lib64" + (has_search_path ? std::string(":") + search_path : "")},
      {"ASCEND_HOME_PATH", cann},
      {"ASCEND_TOOLKIT_HOME", cann},
      {"ASCEND_INSTALL_PATH", cann},
      {"ASCEND_AICPU_PATH", cann},
      {"ASCEND_OPP_PATH", cann + "/opp"},
      {"NPURIG_OUT", setting.output.path()}};
  if (!options.log_folder.empty()) {
    environment.emplace_back(lab::kRecordVariable, options.log_folder);
    environment.emplace_back(lab::kPayloadsVariable, options.logs_payloads ? "1" : "0");
  }
  environment.emplace_back(emulator::kGuestVariable, options.has_guests ? "1" : "0");
  environment.emplace_back(setting.lab == nullptr ? device::kSocketVariable : lab::kSocketVariable,
                           setting.machine.socket);
  if (setting.lab != nullptr) return environment;
  environment.emplace_back(emulator::kSideVariable, on_device ? "device" : "host");
  if (on_device) {
    device::Caller caller{.rig = *setting.machine.rig};
    device::Txn txn(caller);
    const device::Index host = supply_host(txn);
    if (host == 0) return fail("there are too many processes");
    environment.emplace_back("ASCEND_HOSTPID", std::to_string(txn.state().processes[host].pid));
  }
  return environment;
}

}  // namespace

Result<Program> Program::start(const ProgramOptions& options, const Setting& setting) {
  using Output = ProgramOptions::Output;
  if (options.has_guests && is_about_program(setting.script.scenario))
    return fail(
        "{}: a test under the fixture cannot be signalled, nor its status or output checked",
        printable(setting.script.path));
  Program program;
  program.output_ = options.output;
  NPURIG_ASSIGN(program.tree_, tree_for(options, setting));
  const std::string& cann = program.tree_            ? program.tree_->path()
                            : setting.lab != nullptr ? setting.lab->tree()
                                                     : setting.installation.cann;
  Launch description{.arguments = options.arguments};
  NPURIG_ASSIGN(description.environment, environment_for(options, setting, cann));
  const Descriptor nothing(options.output == Output::kNone ? open("/dev/null", O_RDWR | O_CLOEXEC)
                                                           : -1);
  for (int stream = 0; nothing && stream <= STDERR_FILENO; ++stream)
    description.descriptors.emplace_back(nothing.get(), stream);
  std::array<Descriptor, 2> writers;
  for (std::size_t i = 0; i < writers.size(); ++i) {
    const auto looks_at_it = [&](const scenario::Check& check) {
      return i == 0 ? check.program().has_output() : check.program().has_error_output();
    };
    if (!std::ranges::any_of(setting.script.scenario.expect(), looks_at_it)) continue;
    NPURIG_ASSIGN(Pipe pipe, Pipe::create());
    program.streams_[i] = std::move(pipe.reader);
    writers[i] = std::move(pipe.writer);
    description.descriptors.emplace_back(writers[i].get(), STDOUT_FILENO + i);
  }
  if (options.output == Output::kToStandardError && !writers[0])
    description.descriptors.emplace_back(STDERR_FILENO, STDOUT_FILENO);
  NPURIG_ASSIGN(program.pid_, launch(description));
  program.process_ = open_process(program.pid_);
  return program;
}

void Program::watch(std::vector<pollfd>& watched) const {
  for (const Descriptor& stream : streams_) {
    if (stream) watched.push_back({stream.get(), POLLIN, 0});
  }
}

bool Program::copy_output() {
  bool has_read = false;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    std::string fresh;
    if (streams_[i] && !read_available(streams_[i], fresh)) streams_[i] = {};
    // The checks still need the text when nobody reads our own stream.
    if (output_ != ProgramOptions::Output::kNone) {
      (void)write_all(
          i == 0 && output_ == ProgramOptions::Output::kShared ? STDOUT_FILENO : STDERR_FILENO,
          bytes_of(fresh), "the program's output");
    }
    std::string& captured = i == 0 ? result_.output : result_.error_output;
    result_.truncated |= captured.size() + fresh.size() > kMostCapturedBytes;
    if (!result_.truncated) captured += fresh;
    has_read |= !fresh.empty();
  }
  return has_read;
}

}  // namespace npurig::engine
