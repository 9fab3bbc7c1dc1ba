// What the drop-in libraries keep for a process and for each of its threads.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "emulator/device/rig.h"
#include "emulator/lib/handle_table.h"
#include "emulator/lib/profiler.h"
#include "proto/abi/vendor.h"
#include "system/format/tdt_entry.h"

namespace npurig::emulator {

struct Context {
  std::uint32_t device = 0;
  bool primary = false;          // Made by rtSetDevice.
  device::Ref default_stream{};  // Made when it is first needed. The machine's lock guards it.
};

struct OpenDevice {
  rtContext_t primary = nullptr;
  std::uint32_t set_count = 0;
  std::uint32_t context_count = 0;  // The device is open while this is not 0.
};

struct Item {
  acltdtTensorType kind = ACL_TENSOR_DATA_UNDEFINED;
  aclDataType type = ACL_DT_UNDEFINED;
  std::vector<std::int64_t> dims;
  void* data = nullptr;  // Borrowed from the caller, or from the dataset that received it.
  std::size_t size_bytes = 0;
  std::uint16_t slice_count = 0;
  std::uint16_t slice_id = 0;
  bool received = false;  // Its dataset owns it.
};

struct Dataset {
  std::vector<acltdtDataItem*> items;
  std::string name;
  Bytes buffer;
  bool has_received = false;
  std::optional<bool> holds_device_data;  // Known from its first item with data.
};

struct Channel {
  std::uint32_t device = 0;
  std::uint32_t queue = 0;
  std::atomic<rtContext_t> context = nullptr;  // For receiving threads that have none.
};

struct Route {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::int32_t status = ACL_TDT_QUEUE_ROUTE_UNBIND;
};

struct RouteQuery {
  std::optional<std::uint32_t> mode;
  std::optional<std::uint32_t> source;
  std::optional<std::uint32_t> target;
};

// One process's state. It is never destroyed, because threads may call during exit. No lock in it
// is held across an ABI call, where another task may be given the turn.
struct Session {
  device::Rig& rig;
  device::Index process = 0;
  device::Side side = device::Side::kHost;
  bool forked_with_open_device = false;
  Session* earlier = nullptr;

  std::mutex mutex{};  // Guards the plain fields below.
  bool acl_initialized = false;
  bool acl_finalized = false;
  bool buffers_initialized = false;
  bool dump_initialized = false;
  std::atomic<acldumpCallback> dump_callback = nullptr;
  std::array<OpenDevice, device::kMaxDevices> devices{};
  std::atomic<std::uint32_t> open_device_count = 0;
  std::map<std::uint32_t, rtProfCtrlHandle> profiling_callbacks{};
  std::unique_ptr<rtProfCommandHandle_t> last_profiling_command{};

  Profiler profiler{};

  HandleTable<Context, void> contexts{device::HandleKind::kContext, "context"};
  HandleTable<Item, acltdtDataItem> items{device::HandleKind::kItem, "data item"};
  HandleTable<Dataset, acltdtDataset> datasets{device::HandleKind::kDataset, "dataset"};
  HandleTable<Channel, acltdtChannelHandle> channels{device::HandleKind::kChannel, "channel"};
  HandleTable<rtMemQueueAttr_t, acltdtQueueAttr> queue_attributes{
      device::HandleKind::kQueueAttributes, "queue attribute set"};
  HandleTable<Route, acltdtQueueRoute> routes{device::HandleKind::kRoute, "route"};
  HandleTable<std::vector<Route>, acltdtQueueRouteList> route_lists{device::HandleKind::kRouteList,
                                                                    "route list"};
  HandleTable<RouteQuery, acltdtQueueRouteQueryInfo> route_queries{device::HandleKind::kRouteQuery,
                                                                   "route query"};
};

// One thread's state.
struct Client : device::Caller {
  Session& session;
  std::uint32_t earlier_sessions = 0;  // Once more have ended, `session` may be gone.
  rtContext_t context = nullptr;
  std::uint32_t thread_id = 0;
  std::shared_ptr<CallBuffer> profiled_calls{};

  // For aclGetRecentErrMsg.
  abi::Function failed_function = abi::Function::kNone;
  int failed_code = 0;
  std::string failure_cause{};  // Set by a call that is about to fail and knows more than its code.
  std::string error_message{};

  // Scratch space, kept so that a steady stream of calls allocates nothing.
  tdt::EntryWriter entry_writer{};
  std::vector<tdt::Record> records{};
  std::vector<rtMemQueueBuffInfo> runtime_segments{};
  std::vector<std::uint64_t> driver_segments{};
};

// The calling thread's state. The first call of a process reaches npurigd, and the first of a
// thread makes it a task. Null if there is no emulator, which is then said once on stderr.
Client* current_client();

// Null unless this process has reached npurigd.
Session* existing_session();

}  // namespace npurig::emulator
