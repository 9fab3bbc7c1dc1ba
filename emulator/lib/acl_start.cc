// aclInit and aclFinalize, and the dump calls that share their configuration file.
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <thread>

#include "emulator/device/dump_config.h"
#include "emulator/device/dump_link.h"
#include "emulator/device/tasks.h"
#include "emulator/lib/hooks.h"
#include "emulator/lib/layers.h"
#include "system/base/text.h"

namespace npurig::emulator {
namespace {

using device::Txn;

constexpr std::uint64_t kLargestConfigBytes = 10 << 20;

std::string time_stamp(const device::Rig& rig) {
  const std::time_t now =
      std::chrono::duration_cast<std::chrono::seconds>(rig.time_since_1970()).count();
  std::tm parts{};
  // A run in virtual time must not depend on the machine's time zone.
  (rig.settings().lockstep ? gmtime_r : localtime_r)(&now, &parts);
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d%H%M%S", &parts)};
}

Result<> start_receiving(Client& client, std::string json, bool dumps_ops) {
  std::error_code ignored;
  const bool is_actor = Txn(client).process().role == device::Role::kActor;
  const device::DumpSetting setting{
      .working_folder = is_actor ? "" : std::filesystem::current_path(ignored) / ".",
      .time_stamp = time_stamp(client.rig),
      .json = std::move(json)};
  if (!open_dump_link(client, setting))
    return Failure(Error{"out of memory", ACL_ERROR_INTERNAL_ERROR});
  Txn txn(client);
  txn.set(txn.process().dump_is_on, dumps_ops);
  return {};
}

Result<> apply_config(Client& client, const char* path, int syntax_code) {
  const Result<Bytes> content = read_file(path, kLargestConfigBytes);
  if (!content) return Failure(Error{content.error().message, ACL_ERROR_INVALID_FILE});
  const std::string_view json = text_of(content->view());
  NPURIG_ASSIGN(const device::DumpConfig config, device::parse_dump_config(json, syntax_code));
  std::error_code ignored;
  if (!config.path.empty() && (!std::filesystem::is_directory(config.path, ignored) ||
                               access(config.path.c_str(), R_OK | W_OK) != 0)) {
    return Failure(Error{
        fmt::format("dump_path {} is no folder that can be read and written", quote(config.path)),
        ACL_ERROR_INVALID_DUMP_CONFIG});
  }
  for (const std::string& key : config.unmodelled) {
    report(client, device::Severity::kWarning, "not modelled",
           fmt::format("the setting {} has no effect here", quote(key)));
  }
  for (const std::string& remark : config.unknown_keys)
    report(client, device::Severity::kWarning, "bad configuration", remark);
  if (!config.is_on && !config.path.empty()) {
    report(client, device::Severity::kWarning, "bad configuration",
           R"(it selects no op, so nothing is dumped; "dump_list": [{}] selects all)");
  }
  return config.is_on ? start_receiving(client, std::string(json), true) : Result<>();
}

// The code alone would not tell a user what is wrong with the file.
aclError load_config(Client& client, const char* path, int syntax_code) {
  const Result<> applied = apply_config(client, path, syntax_code);
  if (applied) return ACL_SUCCESS;
  client.failure_cause = applied.error().message;
  report(client, device::Severity::kWarning, "bad configuration",
         fmt::format("{}: {}", printable(path), applied.error().message));
  return applied.error().code;
}

void pass_chunks_to_callback(device::Index task, Session& session) {
  try {
    device::Caller& caller = hooks::become_task(task);
    const auto handle = [&](ByteView chunk) {
      if (const acldumpCallback callback = session.dump_callback) {
        callback(reinterpret_cast<const acldumpChunk*>(chunk.data()),
                 static_cast<std::int32_t>(chunk.size()));
      }
    };
    while (receive_dump_chunk(caller, handle)) {
    }
    hooks::leave_task();
  } catch (const device::RigGone&) {  // NOLINT(bugprone-empty-catch): no chunk can come any more.
  }
}

void finish_dumps() {
  try {
    Client* client = existing_session() == nullptr ? nullptr : current_client();
    if (client != nullptr) close_dump_link(*client);
  } catch (const device::RigGone&) {  // NOLINT(bugprone-empty-catch): no chunk can come any more.
  }
}

}  // namespace

aclError Behaviour::aclInit(const char* config_path) {
  const std::scoped_lock lock(session_.mutex);
  if (session_.acl_initialized) return ACL_ERROR_REPEAT_INITIALIZE;
  if (config_path != nullptr && *config_path != '\0') {
    if (const aclError error = load_config(client_, config_path, ACL_ERROR_PARSE_FILE))
      return error;
  }
  session_.acl_initialized = true;
  session_.acl_finalized = false;
  return ACL_SUCCESS;
}

aclError Behaviour::aclFinalize() {
  {
    const std::scoped_lock lock(session_.mutex);
    if (std::exchange(session_.acl_finalized, true)) return ACL_ERROR_REPEAT_FINALIZE;
    session_.acl_initialized = session_.dump_initialized = false;
  }
  close_dump_link(client_);
  end_collection(client_, session_.profiler);
  return ACL_SUCCESS;
}

aclError Behaviour::aclmdlInitDump() {
  const std::scoped_lock lock(session_.mutex);
  if (!session_.acl_initialized) return ACL_ERROR_UNINITIALIZE;
  if (session_.dump_initialized) return ACL_ERROR_REPEAT_INITIALIZE;
  const bool is_receiving = Txn(client_).process().dump_setting != 0;
  if (!is_receiving && !start_receiving(client_, "", false)) return ACL_ERROR_INTERNAL_ERROR;
  session_.dump_initialized = true;
  return ACL_SUCCESS;
}

aclError Behaviour::aclmdlSetDump(const char* config_path) {
  const std::scoped_lock lock(session_.mutex);
  if (!session_.acl_initialized) return ACL_ERROR_UNINITIALIZE;
  if (!session_.dump_initialized) return ACL_ERROR_DUMP_NOT_RUN;
  return config_path == nullptr ? ACL_ERROR_INVALID_PARAM
                                : load_config(client_, config_path, ACL_ERROR_INVALID_DUMP_CONFIG);
}

aclError Behaviour::aclmdlFinalizeDump() {
  {
    const std::scoped_lock lock(session_.mutex);
    if (!session_.acl_initialized) return ACL_ERROR_UNINITIALIZE;
    if (!std::exchange(session_.dump_initialized, false)) return ACL_ERROR_DUMP_NOT_RUN;
  }
  close_dump_link(client_);
  return ACL_SUCCESS;
}

aclError Behaviour::acldumpRegCallback(acldumpCallback callback, int32_t flag) {
  if (callback == nullptr || flag != 0) return ACL_ERROR_FAILURE;
  // Registered now, so that it runs before the destructors of what the callback uses.
  if (session_.dump_callback.exchange(callback) == nullptr) std::atexit(finish_dumps);
  Txn txn(client_);
  if (txn.process().dump_receiver == 0) {
    const std::string actor(txn.state().tasks[client_.task].actor.view());
    const device::Index task =
        add_task(txn, client_.process, client_.side, {.actor = actor, .thread = "dump receiver"});
    if (task == 0) return ACL_ERROR_FAILURE;
    txn.set(txn.process().dump_receiver, task);
    std::thread(pass_chunks_to_callback, task, std::ref(session_)).detach();
  }
  set_dump_callback(txn, true);
  return ACL_SUCCESS;
}

void Behaviour::acldumpUnregCallback() {
  Txn txn(client_);
  set_dump_callback(txn, false);
  // The chunks that were accepted for the callback still reach it, and none does after this
  // returns.
  const device::Process& process = txn.process();
  while (process.dump_receiver != 0 && process.dump_receiver != client_.task &&
         !process.has_dump_callback) {
    wait(txn, txn.state().dump_bell, device::kNever, {"the dump callback to take its last chunks"});
  }
}

}  // namespace npurig::emulator
