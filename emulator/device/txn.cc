#include "emulator/device/txn.h"

#include <cerrno>
#include <stdexcept>
#include <utility>

#include "system/base/futex.h"

namespace npurig::device {
namespace {

// A transaction takes a fraction of a microsecond, and sleeping on the lock takes many.
constexpr int kLockSpins = 200;
constexpr int kBurstRounds = 2000;
constexpr std::uint8_t kStepsPerLock = 64;

// Two threads that stream through one queue would pass the lock, and all that it guards, between
// their cores for each entry. It is faster if they take turns in bursts.
void sit_out_if_streaming(const Origin& call) {
  thread_local Origin last_collision;
  const Origin last = std::exchange(last_collision, call);
  if (last.function != call.function || call.call - last.call != 1) return;
  for (int round = 0; round < kBurstRounds; ++round) relax();
}

int acquire(State& state, const Origin& call) {
  for (int spin = 0; spin < kLockSpins; ++spin) {
    if (spin == 0 || state.lock_holder.load(std::memory_order_relaxed) == 0) {
      const int status = pthread_mutex_trylock(&state.lock);
      if (status != EBUSY) return status;
    }
    if (spin == 0) sit_out_if_streaming(call);
    relax();
  }
  return pthread_mutex_lock(&state.lock);
}

void wake_sleepers(WaitPoint& point) {
  if (point.sleeping.load() != 0 && point.sleeping.exchange(0) != 0) futex_wake_all(point.changes);
}

}  // namespace

Txn::Txn(Caller& caller)
    : caller_(caller),
      state_(caller.rig.state()),
      journal_(state_.journals[caller.task % kJournals].data()) {
  lock();
}

Txn::~Txn() {
  if (locked_) unlock();
}

void Txn::lock() {
  if (state_.gone.load(std::memory_order_relaxed)) throw RigGone();
  const int status = acquire(state_, caller_.origin);
  if (status == EOWNERDEAD) {
    roll_back();
    pthread_mutex_consistent(&state_.lock);
  } else if (status != 0) {
    throw RigGone();
  }
  locked_ = true;
  state_.journal = caller_.task % kJournals;
  state_.lock_holder.store(caller_.process == 0 ? kMaxProcesses + 1 : caller_.process,
                           std::memory_order_relaxed);
}

void Txn::unlock() {
  commit();
  locked_ = false;
  state_.lock_holder.store(0, std::memory_order_relaxed);
  pthread_mutex_unlock(&state_.lock);
  // A process that dies here leaves sleepers behind, which is why the reaper wakes them all.
  for (; wake_count_ > 0; --wake_count_) wake_sleepers(*wakes_[wake_count_ - 1]);
}

// Safe to repeat, should this process die as well.
void Txn::roll_back() {
  for (std::uint32_t size = state_.journal_size; size > 0; --size) {
    const JournalEntry& entry = state_.journals[state_.journal][size - 1];
    std::memcpy(reinterpret_cast<std::byte*>(&state_) + entry.offset, &entry.old_value, entry.size);
  }
  commit();
}

void Txn::prepare_unusual_write() {
  if (state_.journal_size == kJournalEntries) {
    roll_back();
    throw std::logic_error("a transaction outgrew the journal");
  }
  rig().before_write();
}

void Txn::end_step() {
  commit();
  if (++steps_ == kStepsPerLock) {
    steps_ = 0;
    without_lock([] {});
  }
}

void Txn::announce(WaitPoint& point) {
  point.changes.fetch_add(1);
  point.wanted = false;
  if (wake_count_ < wakes_.size()) {
    wakes_[wake_count_++] = &point;
  } else {
    wake_sleepers(point);
  }
}

}  // namespace npurig::device
