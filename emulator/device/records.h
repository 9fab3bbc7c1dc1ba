// The limits of the machine, and the rows of its tables. They change only through a Txn.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "emulator/device/cell.h"
#include "proto/abi/functions.h"

namespace npurig::device {

using Nanos = std::chrono::nanoseconds;
constexpr Nanos kNever = Nanos::max();

constexpr std::uint32_t kMaxDevices = 64;
constexpr Index kMaxProcesses = 4096;
constexpr Index kMaxTasks = 4096;
constexpr Index kMaxMbufs = Index{1} << 22;
constexpr std::uint32_t kQueuesPerDevice = 4096;
constexpr std::uint32_t kEventIds = 64;
constexpr std::uint32_t kEventGroupIds = 64;
constexpr std::uint32_t kEventPriorities = 3;
constexpr std::size_t kEventMessageBytes = 128;
constexpr std::size_t kPrivateInfoBytes = 256;
constexpr std::size_t kSizeClasses = 144;
constexpr std::size_t kMaxFaultRules = 256;
constexpr std::size_t kMaxMarks = std::size_t{1} << 20;
constexpr std::uint32_t kStreamsPerDevice = 1984;
constexpr std::size_t kMaxFindings = 256;
constexpr std::size_t kMaxFunctions = 1024;
constexpr std::size_t kTraceRecordsPerTask = 4096;
constexpr std::size_t kMaxStepMarks = std::size_t{1} << 20;
constexpr std::size_t kMaxNameBytes = 62;
constexpr std::size_t kMaxScriptedLaunches = 1024;

constexpr std::uint64_t kArenaBytes = std::uint64_t{256} << 30;

enum class Side : std::uint8_t { kHost, kDevice };

// One call by one task: who made or freed a thing.
struct Origin {
  std::uint16_t task = 0;
  abi::Function function = abi::Function::kNone;  // The outermost.
  std::uint32_t call = 0;                         // Counts the task's outermost calls from 1.
};

// Fixed before the first task runs, and read without the lock.
struct Settings {
  bool lockstep = false;  // One task at a time, in virtual time. Otherwise free, in real time.
  bool queues_use_last_slot = false;  // Depth N holds N entries, not N-1.
  bool counts_calls = false;
  bool hashes_data = false;
  std::uint32_t device_count = 1;
  std::uint64_t seed = 1;
  double time_scale = 1;  // Time-outs are divided by this.
  std::array<char, 32> soc_name{"Ascend910B1"};
  std::uint64_t device_memory_bytes = std::uint64_t{64} << 30;
  std::uint32_t stream_limit = kStreamsPerDevice;  // Of each device.
  std::int32_t driver_version = 0;                 // 0 for that of our headers.
  Nanos reclaim_delay{};  // For how long a killed process keeps its stream ids.
};

// ---- Processes and tasks

enum class Role : std::uint8_t {
  kProgram,  // A user's process.
  kActor,    // Runs a scenario's steps.
  kDaemon,
  kStandIn,  // The host process that the rig supplies to device processes. It has no code.
  kAicpu,    // The scheduler that serves one host process on one device. npurigd acts for it.
};

struct Process : Slot {
  FixedText<kMaxNameBytes> name;
  Cell<std::int32_t> pid;
  Cell<Index> next_with_hash;
  Cell<Role> role;
  Cell<Side> side;
  Cell<bool> dying;
  Cell<bool> exited;        // It ended by itself, so what it still holds has leaked.
  Cell<bool> plays_device;  // It may use any client queue, as a device's operators do.
  Cell<Index> host;         // Of a scheduler or a device process.
  Cell<std::uint32_t> device;
  Cell<Index> memory;                    // The budget of the group that it is attached to.
  Cell<std::uint64_t> queue_devices;     // A bit for each device that halQueueInit has prepared.
  Cell<bool> local_queues;               // A host process has asked for them.
  Cell<std::uint32_t> op_timeout_ms;     // 0 for the default.
  Cell<std::uint32_t> event_timeout_ms;  // Of a stream that waits for an event; 0 for none.
  Cell<std::uint32_t> streams_made;
  List mbufs;
  List trash;  // Mbufs that nobody can reach any more, and that are still to be freed.
  List queues;
  List pools;
  List subscriptions;
  List streams;
  List stream_events;
  // The host's end of the dump link.
  Cell<Index> dump_setting;  // A record that it owns; 0 while it receives no dumps.
  Cell<bool> dump_is_on;     // For the ops of its models.
  Cell<bool> has_dump_callback;
  Cell<bool> handles_chunk;
  Cell<Index> dump_receiver;  // A task.
  Cell<std::uint32_t> dumps_under_way;
  List dump_chunks;
  Cell<std::uint64_t> profiled_devices;  // A bit for each one whose ops its profiler wants.
  List op_runs;                          // For its profiler to take.
  std::array<Cell<Index>, kMaxDevices> schedulers;
  std::array<Cell<Index>, kMaxDevices> ports;
};

// What a task waits for. Only its task writes it, with the lock held.
struct Wait {
  std::uint32_t point_offset;  // From the start of the state; 0 while not waiting.
  std::uint32_t seen_changes;
  Nanos deadline;
  Ref queue;
  Origin call;
  FixedText<126> reason;
};

struct Task : Slot {
  FixedText<kMaxNameBytes> actor;   // The name that scopes fault rules.
  FixedText<kMaxNameBytes> thread;  // Empty for an actor's own thread.
  Cell<Index> process;
  Cell<Side> side;
  Cell<std::uint32_t> number;  // In the order of starting.
  std::atomic<bool> may_die;   // A scenario has sent its process a signal.
  Nanos limit;                 // A wait past this moment is a hang.
  Wait wait;
  WaitPoint bell;                   // For waits on things inside its own process.
  std::atomic<std::uint32_t> turn;  // Lockstep: 0 not its turn, 1 its turn, 2 asleep until then.
};

// ---- Memory

// The bytes that a device, a memory group or a pool may hand out.
struct Budget : Slot {
  Cell<std::uint64_t> limit_bytes;
  Cell<std::uint64_t> used_bytes;
  Cell<Index> parent;          // The group from which a pool took its limit.
  Cell<bool> closed;           // It is released with its last block.
  Cell<bool> private_handles;  // Of a group: a handle is valid only in the process that holds it.
  // Of a pool.
  Cell<Index> owner;
  Cell<std::uint32_t> block_bytes;
  Cell<std::uint32_t> alignment;
  Cell<Origin> made;
};

// A piece of the arena. Rows are never freed, and their addresses rise with their indices.
struct Block : Slot {
  std::uint64_t offset;
  std::uint32_t size_class;
  Cell<std::uint32_t> references;  // 0 while free.
  Cell<std::uint64_t> payload_offset;
  Cell<std::uint64_t> size_bytes;
  Cell<Index> budget;
  Cell<bool> guarded;  // Clients get its address, so it has guard bytes and is watched once freed.
  Cell<bool> warm;     // Free, with its pages still present.
  Cell<std::uint32_t> allocations;  // Counts its uses.
  Cell<Index> holder;               // The record that took the first reference.
  Cell<Ref> allocator;              // A process.
  Cell<Origin> made;
  Cell<Origin> freed;
};

enum class MbufKind : std::uint8_t {
  kMbuf,  // A client holds its handle.
  kBare,  // A client holds only its address, as with the next two.
  kDeviceMemory,
  kHostMemory,
  kEntry,  // The copy in a client queue.
  kPin,    // Keeps a block alive while it is read or trimmed outside the lock.
};

struct MbufRecord : Slot {
  Cell<Index> block;
  Cell<Index> chain_previous;  // Only the head of a chain is in a list.
  Cell<Index> chain_next;
  Cell<Index> owner;   // Of a head. 0 while it is in a queue or in the trash.
  Cell<Index> sender;  // Of a head: the process that last enqueued it, until it is freed.
  Cell<std::uint32_t> sent_generation;  // That of the private handle which was enqueued.
  Cell<MbufKind> kind;
  Cell<std::uint16_t> context_bytes;  // Of an entry: how much of its private info is valid.
  Cell<std::uint64_t> length;
  Cell<std::uint64_t>
      built_bytes;  // If it was built from a bare block: its size, which may be less.
  Cell<Nanos> stamp;
  Cell<Origin> made;
  Cell<Origin> given_up;  // Freed or enqueued.
};

struct MemoryGroup : Slot {
  FixedText<32> name;
  Cell<Index> creator;
  Cell<Index> budget;
  Cell<std::uint32_t> members;
  Cell<std::uint32_t> add_timeout_s;
};

enum class MemberState : std::uint8_t { kInvited, kAdded, kAttached };

// Keyed by pid, because a process can be added before it has made its first call.
struct Member : Slot {
  Cell<Index> group;
  Cell<std::int32_t> pid;
  Cell<Index> inviter;
  Cell<std::uint32_t> rights;  // A GroupShareAttr.
  Cell<MemberState> state;
};

// ---- Queues

struct QueueCounters {
  Cell<std::uint64_t> enqueued;
  Cell<std::uint64_t> dequeued;
  Cell<std::uint64_t> refused_full;
  Cell<std::uint64_t> refused_empty;
  Cell<std::uint64_t> overwritten;
  Cell<std::uint64_t> expired;
  std::array<Cell<std::uint64_t>, 2> events_sent;  // By QUEUE_EVENT_TYPE.
  std::array<Cell<std::uint64_t>, 2> events_failed;
};

// What a process other than its owner may do with a queue.
struct Grant : Slot {
  Cell<std::int32_t> pid;
  Cell<Ref> attached;          // The process, once it has attached.
  Cell<std::uint32_t> rights;  // A QueueShareAttr.
};

// One process's wish for the events of one queue, in one direction.
struct Subscription : Slot {
  Cell<Index> process;
  Cell<Index> queue;
  Cell<std::uint32_t> direction;  // A QUEUE_EVENT_TYPE.
  Cell<std::uint32_t> type;       // A QUEUE_TYPE.
  Cell<std::uint32_t> device;
  Cell<std::uint32_t> group;
  Cell<std::uint32_t> thread;
  Cell<bool> paused;
  // Push: an event has been sent and not finished. Otherwise: no new edge since the last event.
  Cell<bool> held_back;
};

struct Route : Slot {
  Cell<Index> source;  // Queues.
  Cell<Index> target;
};

struct Queue : Slot {
  List entries;
  List overtaken;  // Entries that a fault rule keeps back until the next has come.
  Cell<Index> owner;
  Cell<std::uint32_t> capacity;
  Cell<std::uint32_t> resets;
  Cell<bool> overwrites;
  Cell<bool> drops_old;
  Cell<bool> fed_by_scenario;    // Its entries are expected to be received.
  Cell<bool> has_reported_loss;  // Of such a queue: a finding tells of unreceived entries.
  Cell<bool> asked_when_empty;   // Of such a queue: the receiver came back after the last entry.
  Cell<bool> local;              // It passes mbufs. A client queue copies.
  Cell<std::uint32_t> route_count;
  std::array<Cell<Index>, 2> subscriptions;  // By QUEUE_EVENT_TYPE.
  WaitPoint filled;
  WaitPoint drained;
  QueueCounters counters;
  Cell<std::uint32_t> device;
  Cell<std::uint32_t> id;
  Cell<std::uint32_t> depth;
  Cell<std::uint32_t> work_mode;
  Cell<Nanos> max_age;
  Cell<Nanos> last_enqueue;  // Of a local queue.
  Cell<Nanos> last_dequeue;
  List grants;
  Cell<Origin> made;
  FixedText<127> name;
};

struct Device {
  Cell<Index> memory;
  Cell<std::uint32_t> stream_count;
  Cell<std::uint32_t> unreclaimed_streams;  // Of killed processes,
  Cell<Nanos> reclaimed_at;                 // until this moment.
  // Two ranges of ids: the device's queues, and then those that are local to the host.
  std::array<Cell<std::uint32_t>, 2> next_queue_id;
  std::array<Cell<Index>, 2 * kQueuesPerDevice> queues;
};

// ---- Streams

enum class WorkKind : std::uint8_t { kCopy, kFill, kRecordEvent, kAwait, kStepMark, kModel };

// A place in one allocation.
struct MemoryPlace {
  Index block;
  std::uint32_t allocation;
  std::uint64_t offset;
};

// One task on a stream. It is not journaled, and does not change once it is in a list.
struct WorkItem {
  WorkKind kind;
  std::uint64_t size_bytes;  // kCopy, kFill
  MemoryPlace target;
  MemoryPlace source;
  Ref other;             // kRecordEvent: the event. kAwait: the stream.
  std::uint64_t number;  // kAwait: a ticket. kStepMark: the step. kModel: how many steps.
  std::uint64_t model;   // kStepMark: its id. kModel: its place in the scenario.
  std::uint16_t value;   // kFill: the byte. kStepMark: the tag.
  bool on_demand;        // It begins only when someone waits for it.
};

struct Work : Slot {
  WorkItem item;
  Nanos submitted;
  Origin origin;
};

// Tasks are numbered by tickets from 1, and end in order.
struct Stream : Slot {
  Cell<Index> owner;  // A scheduler.
  Cell<Ref> context;  // Its handle, in the host process.
  Cell<std::uint32_t> id;
  Cell<bool> is_default;
  Cell<Index> worker;  // A task of npurigd.
  Cell<bool> has_asked_for_worker;
  List work;
  Cell<std::uint64_t> submitted;
  Cell<std::uint64_t> completed;
  Cell<std::uint64_t> awaited;  // Someone needs the tasks up to this one.
  Cell<std::int32_t> error;     // The first since the last synchronisation.
  FixedText<254> error_text;
  Cell<std::int32_t> script;  // Which of a program's streams this is to the scenario, or -1.
  Cell<Origin> made;
  Cell<Origin> freed;
  WaitPoint bell;
  WaitPoint progress;
};

struct StreamEvent : Slot {
  Cell<Index> owner;
  Cell<Ref> stream;  // Where it was last recorded.
  Cell<std::uint64_t> ticket;
  Cell<bool> recorded;
  Cell<Nanos> time;
  Cell<Origin> made;
  Cell<Origin> freed;
};

// A run of a model that a scenario puts on a stream of the user's program.
struct ScriptedLaunch {
  std::uint32_t stream;  // 0 is the default stream, and the others count from 1 as they are made.
  std::uint32_t model;
  std::uint64_t steps;
  std::uint64_t count;
  bool on_demand;
  Cell<std::uint64_t> submitted;
  Cell<std::uint64_t> synchronized;
};

// ---- Events

constexpr std::uint32_t kAnyThread = 0xFFFFFFFF;
constexpr std::size_t kReplyGroups = 18;
constexpr std::size_t kReplySlots = 192;

// One process's attachment to the event scheduler of one device.
struct Port : Slot {
  Cell<std::uint32_t> attachments;
  std::array<Cell<Index>, kEventGroupIds> groups;
  std::array<Cell<std::int8_t>, kEventIds> priority_above_default;
  Cell<std::uint32_t> reply_group_count;
  std::array<Cell<std::uint8_t>, kReplyGroups> reply_groups;
  std::array<Cell<bool>, kReplySlots> reply_slot_busy;
  std::array<Cell<std::uint16_t>, kReplySlots> reply_sequence;
};

struct EventGroup : Slot {
  FixedText<16> name;
  Cell<std::uint32_t> type;
  Cell<std::uint32_t> thread_count;
  Cell<bool> served;  // Its events go to the inbox of npurigd.
  List listeners;
  std::array<List, kEventPriorities> pending;
  WaitPoint arrival;
  Cell<std::uint64_t> limited_events;  // A bit for each event id that has a quota.
  std::array<Cell<std::uint32_t>, kEventIds> quota;
  std::array<Cell<std::uint32_t>, kEventIds> pending_count;
};

// One thread id of a group.
struct Listener : Slot {
  Cell<std::uint32_t> thread;
  Cell<std::uint64_t> mask;
  Cell<bool> registered;  // It has waited at least once, so events can be sent to it.
  Cell<bool> waiting;
  Cell<Ref> handling;  // The subscription whose push event it took last.
};

struct Event : Slot {
  Cell<Ref> target;  // A process.
  Cell<Ref> sender;
  Cell<Origin> sent_by;
  Cell<std::uint32_t> device;
  Cell<std::uint32_t> group;
  Cell<std::uint32_t> thread;
  Cell<std::uint32_t> id;
  Cell<std::uint32_t> subevent;
  Cell<std::int32_t> host_pid;
  Cell<std::uint64_t> serial;
  Cell<Ref> subject;  // The subscription that caused it, or the stream that needs a worker.
  Cell<Nanos> submitted;
  FixedText<kEventMessageBytes> message;
};

}  // namespace npurig::device
