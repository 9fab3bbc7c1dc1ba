// Streams: ordered tasks that a worker in npurigd carries out. All of this returns the runtime's
// codes.
//
// A copy is put off until someone waits for it, or for 50 ms. So a program that forgets to
// synchronise reads stale bytes every time, and not just now and then.
#pragma once

#include <optional>
#include <string>

#include "acl/error_codes/rt_error_codes.h"
#include "emulator/device/txn.h"

namespace npurig::device {

constexpr std::uint32_t kDefaultOpTimeoutMs = 28'000;
constexpr std::uint32_t kNoOpTimeout = UINT32_MAX;

// Also applies to the operators that are running.
void set_op_timeout(Txn& txn, std::uint32_t timeout_ms);
std::uint32_t op_timeout_ms(const Process& host);

struct NewStream {
  std::uint32_t device = 0;
  Ref context;
  bool is_default = false;
};

int create_stream(Txn& txn, const NewStream& description, Ref& stream);

// The caller's stream or event behind a handle, or 0 with a finding.
Index resolve_stream(Txn& txn, const void* handle, bool freeing = false);
Index resolve_event(Txn& txn, const void* handle, bool freeing = false);

// Drops the tasks that are left. It commits, and may release the lock.
void destroy_stream(Txn& txn, Index stream);

int submit_work(Txn& txn, Index stream, const WorkItem& item);

// Lets the tasks up to `ticket` begin at once, and tells whether they have ended. A stream that is
// gone has none left.
bool hasten(Txn& txn, Ref stream, std::uint64_t ticket);

// Returns false if `deadline` comes first.
bool await_ticket(Txn& txn, Ref stream, std::uint64_t ticket, Nanos deadline);

// Waits for all tasks so far, and returns and clears the first error among them.
int synchronize_stream(Txn& txn, Index stream, int timeout_ms, std::string& error_text);

// The program has seen the stream's tasks end, so a scenario's next launch may follow them.
void note_waited(Txn& txn, Ref stream);

int create_event(Txn& txn, std::uint32_t device, Ref& event);
void destroy_event(Txn& txn, Index event);
int record_event(Txn& txn, Index event, Index stream);

// Whether a scenario has work for the default stream of a program that has not yet made one.
bool default_stream_is_scripted(const Txn& txn);

// ---- For the worker and the reaper

// Waits until the first task of the stream is due. Nothing once the stream is gone.
std::optional<Index> await_work(Txn& txn, Ref stream);

// Raises a finding if the memory of a copy is no longer there.
void report_freed_memory(Txn& txn, const Work& work);

// Ends the first task. `error_text` says why it failed, if `code` is not 0.
void finish_work(Txn& txn, Index stream, int code, std::string_view error_text);

// Destroys the streams and events of a scheduler that is being reaped.
void close_streams(Txn& txn, Index scheduler);

}  // namespace npurig::device
