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
// Every chain of mbufs is in exactly one list: its owner's, a trash, or a queue's. So whatever a
// process held when it died can be found.
#pragma once

#include <pthread.h>

#include <utility>

#include "emulator/device/logs.h"
#include "emulator/device/records.h"

namespace npurig::device {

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
  std::atomic<std::uint32_t> fault_rule_count;
  std::atomic<std::uint64_t> lost_devices;                      // A bit for each.
  std::array<std::atomic<bool>, kMaxFunctions> has_fault_rule;  // By Site.

  alignas(64) pthread_mutex_t lock;
  std::atomic<std::uint32_t> lock_holder;  // 0 while free. For reports: a process, if in range.
  // The holder of the lock picks a journal by its task, so that it stays in one core's cache.
  std::uint32_t journal;
  std::uint32_t journal_size;
  std::atomic<std::uint32_t> lockings;  // Shows those who wait whether the holder is busy.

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
  List live_routes;
  Cell<std::uint32_t> tasks_started;
  Cell<std::uint32_t> pids_invented;
  Cell<std::uint64_t> events_submitted;
  Cell<Index> stand_in_host;
  Cell<Index> host_memory;  // A budget.
  Cell<bool> has_router;
  Cell<std::uint32_t> program_streams_made;
  Cell<bool> program_has_default_stream;
  Cell<bool> program_has_ended;
  std::uint32_t scripted_launch_count;
  WaitPoint routing_bell;
  WaitPoint dump_bell;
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
  Table<Grant, 262144> grants;
  Table<Subscription, 262144> subscriptions;
  Table<Route, 65536> routes;
  Table<Stream, 131072> streams;
  Table<StreamEvent, 262144> stream_events;
  Table<Work, 1048576> work;
  Table<Port, 16384> ports;
  Table<EventGroup, 65536> event_groups;
  Table<Listener, 262144> listeners;
  Table<Event, 262144> events;
  std::array<Device, kMaxDevices> devices;

  std::array<FaultRule, kMaxFaultRules> fault_rules;
  std::array<CallCount, kMaxFunctions> call_counts;
  std::array<std::atomic<bool>, kMaxMarks + 1> marks;
  std::array<ScriptedLaunch, kMaxScriptedLaunches> scripted_launches;
  std::array<Finding, kMaxFindings> findings;
  std::array<StepMark, kMaxStepMarks> step_marks;
  std::array<TraceRing, kMaxTasks + 1> traces;
};

static_assert(sizeof(TraceRecord) == 96);
static_assert(std::in_range<std::uint32_t>(sizeof(State)), "The journal holds 32-bit offsets");
static_assert(std::atomic<Nanos>::is_always_lock_free);

}  // namespace npurig::device
