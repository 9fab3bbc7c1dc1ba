// The layout of the control segment: everything that the emulated machine knows.
//
//   control segment (any address)            arena (one address in every process)
//   +-----------------------------+          +-----------------------------------+
//   | lock, journals, clock       |          | 256 bytes of private info per mbuf |
//   | processes, tasks            |          +-----------------------------------+
//   | mbufs -> blocks ------------+--------> | payload blocks, by rising address  |
//   | queues, event groups        |          +-----------------------------------+
//   | faults, findings, trace     |
//   +-----------------------------+          Clients get pointers into the arena only.
//
// Every mbuf is in exactly one list: its owner's, its owner's trash, or a queue's. So whatever a
// process held when it died can be found.
#pragma once

#include <pthread.h>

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
constexpr std::size_t kMaxFindings = 256;
constexpr std::size_t kMaxFunctions = 1024;
constexpr std::size_t kTraceRecordsPerTask = 4096;
constexpr std::size_t kMaxStepMarks = std::size_t{1} << 20;
constexpr std::size_t kMaxNameBytes = 62;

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
  std::uint32_t device_count = 1;
  std::uint64_t seed = 1;
  double time_scale = 1;  // Time-outs are divided by this.
  std::uint64_t device_memory_bytes = std::uint64_t{64} << 30;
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
  Cell<Index> memory;                 // The budget of the group that it is attached to.
  Cell<std::uint64_t> queue_devices;  // A bit for each device that halQueueInit has prepared.
  List mbufs;
  List trash;  // Mbufs that nobody can reach any more, and that are still to be freed.
  List queues;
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
  Cell<Index> parent;  // The group from which a pool took its limit.
  Cell<bool> closed;   // It is released with its last block.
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
  Cell<Origin> made;
  Cell<Origin> freed;
};

enum class MbufKind : std::uint8_t {
  kMbuf,   // A client holds its handle.
  kEntry,  // The copy in a client queue.
  kPin,    // Keeps a block alive while it is read or trimmed outside the lock.
};

struct MbufRecord : Slot {
  Cell<Index> block;
  Cell<Index> owner;  // 0 while it is in a queue or in the trash.
  Cell<MbufKind> kind;
  Cell<std::uint16_t> context_bytes;  // Of an entry: how much of its private info is valid.
  Cell<std::uint64_t> length;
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
};

struct Queue : Slot {
  List entries;
  Cell<Index> owner;
  Cell<std::uint32_t> capacity;
  Cell<std::uint32_t> resets;
  Cell<bool> overwrites;
  Cell<bool> drops_old;
  Cell<bool> fed_by_scenario;   // Its entries are expected to be received.
  Cell<bool> asked_when_empty;  // Of such a queue: the receiver came back after the last entry.
  WaitPoint filled;
  WaitPoint drained;
  QueueCounters counters;
  Cell<std::uint32_t> device;
  Cell<std::uint32_t> id;
  Cell<std::uint32_t> depth;
  Cell<std::uint32_t> work_mode;
  Cell<Nanos> max_age;
  Cell<Origin> made;
  FixedText<127> name;
};

struct Device {
  Cell<Index> memory;
  Cell<std::uint32_t> next_queue_id;
  std::array<Cell<Index>, kQueuesPerDevice> queues;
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
  Cell<Nanos> submitted;
  FixedText<kEventMessageBytes> message;
};

// ---- Outside the journal: faults, findings, step marks and the trace

struct FaultRule {
  abi::Function function;
  FixedText<kMaxNameBytes> actor;  // Empty for all.
  std::uint64_t nth;               // 0 for every call.
  std::int32_t code;               // 0 to let the call go ahead.
  Nanos stall;
  std::atomic<std::uint64_t> calls;
  std::atomic<std::uint64_t> firings;
};

enum class Severity : std::uint8_t { kWarning, kLeak, kError };

struct Finding {
  Severity severity;
  FixedText<30> kind;
  Origin origin;
  std::uint64_t repeats;  // Later findings of this kind, from the same task and function.
  FixedText<702> text;
};

// What the device notes when a step trace task runs.
struct StepMark {
  std::uint64_t step;
  std::uint64_t model;
  Nanos time;
  std::uint32_t device;
  std::uint16_t tag;
};

struct TraceRecord {
  static constexpr std::size_t kValues = 3;
  enum Flag : std::uint8_t { kReturned = 1, kInjected = 2, kStalled = 4 };

  std::uint64_t order;  // Lockstep only: counts the records of all tasks.
  Nanos begin;
  Nanos end;
  std::array<std::int64_t, kValues> values;  // The first integer arguments.
  std::int32_t result;
  std::uint32_t call;
  abi::Function function;        // kNone marks the start of a scenario step; values[0] is its line.
  std::uint8_t value_positions;  // A bit for each parameter whose value is in `values`.
  std::uint8_t depth;
  std::uint8_t flags;
};

// Only its task writes it. It keeps the newest records.
struct alignas(64) TraceRing {
  std::atomic<std::uint64_t> written;
  alignas(64) std::array<TraceRecord, kTraceRecordsPerTask> records;
};

// ---- The whole

struct JournalEntry {
  std::uint32_t offset;
  std::uint32_t size;
  std::uint64_t old_value;
};

constexpr std::size_t kJournalEntries = 256;
constexpr std::size_t kJournals = 8;

struct State {
  // Read by every call and almost never written.
  std::atomic<bool> gone;  // npurigd has died.
  Settings settings;
  Nanos started;  // CLOCK_MONOTONIC.
  std::uint32_t fault_rule_count;
  std::array<bool, kMaxFunctions> has_fault_rule;

  alignas(64) pthread_mutex_t lock;
  std::atomic<std::uint32_t> lock_holder;  // A process, for reports; 0 while free.
  // The holder of the lock picks a journal by its task, so that it stays in one core's cache.
  std::uint32_t journal;
  std::uint32_t journal_size;

  // Lockstep. Only the running task, or the reaper in its place, changes these.
  alignas(64) std::atomic<Nanos> virtual_now;
  Cell<Index> running;
  Cell<std::uint64_t> choices_made;
  std::uint64_t trace_order;
  std::uint64_t digest;

  alignas(64) List live_tasks;
  List live_processes;
  List live_groups;
  List live_members;
  List service_inbox;
  Cell<std::uint32_t> tasks_started;
  Cell<std::uint32_t> pids_invented;
  Cell<std::uint64_t> events_submitted;
  Cell<Index> stand_in_host;
  WaitPoint service_bell;
  WaitPoint topology;  // A process, group member or queue came or went, or an actor made progress.
  std::uint32_t finding_count;
  std::uint64_t findings_dropped;
  std::uint64_t step_mark_count;

  alignas(64) Cell<std::uint64_t> arena_used_bytes;
  Cell<std::uint64_t> warm_bytes;  // In large free blocks.
  Cell<std::uint64_t> quarantine_bytes;
  List quarantine;
  std::array<Cell<Index>, kSizeClasses> free_blocks;

  std::array<Cell<Index>, 256> processes_by_pid;
  std::array<std::array<JournalEntry, kJournalEntries>, kJournals> journals;

  Table<Process, kMaxProcesses> processes;
  Table<Task, kMaxTasks> tasks;
  Table<Budget, 65536> budgets;
  Table<Block, 2 * kMaxMbufs> blocks;
  Table<MbufRecord, kMaxMbufs> mbufs;
  Table<MemoryGroup, 1024> groups;
  Table<Member, kMaxProcesses> members;
  Table<Queue, kMaxDevices * kQueuesPerDevice> queues;
  Table<Port, 16384> ports;
  Table<EventGroup, 65536> event_groups;
  Table<Listener, 262144> listeners;
  Table<Event, 262144> events;
  std::array<Device, kMaxDevices> devices;

  std::array<FaultRule, kMaxFaultRules> fault_rules;
  std::array<Finding, kMaxFindings> findings;
  std::array<StepMark, kMaxStepMarks> step_marks;
  std::array<TraceRing, kMaxTasks + 1> traces;
};

static_assert(sizeof(TraceRecord) == 64);
static_assert(sizeof(State) < UINT32_MAX, "The journal holds 32-bit offsets");
static_assert(std::atomic<Nanos>::is_always_lock_free);

}  // namespace npurig::device
