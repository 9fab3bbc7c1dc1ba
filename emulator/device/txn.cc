#include "emulator/device/txn.h"

#include <cerrno>
#include <stdexcept>
#include <utility>

#include "system/base/futex.h"

namespace npurig::device {
namespace {

// A transaction takes a fraction of a microsecond, and sleeping on the lock takes many.
constexpr int kLockSpins = 200;
constexpr int kRoundsBetweenLooks = 128;
constexpr int kLooksInABurst = 32;
constexpr std::uint8_t kStepsPerLock = 64;

void count_streak(Caller& caller) {
  if (caller.last_to_lock.call == caller.origin.call) return;
  caller.streak = caller.last_to_lock.function == caller.origin.function ? caller.streak + 1 : 0;
  caller.last_to_lock = caller.origin;
}

int acquire(State& state, const Caller& caller) {
  for (int spin = 0; spin < kLockSpins; ++spin) {
    if (spin == 0 || state.lock_holder.load(std::memory_order_relaxed) == 0) {
      const int status = pthread_mutex_trylock(&state.lock);
      if (status != EBUSY) return status;
    }
    if (spin == 0) sit_out_if_streaming(caller);
    relax();
  }
  return pthread_mutex_lock(&state.lock);
}

void wake_sleepers(WaitPoint& point) {
  if (point.sleeping.load() != 0 && point.sleeping.exchange(0) != 0) futex_wake_all(point.changes);
}

}  // namespace

void sit_out_if_streaming(const Caller& caller) {
  if (!is_streaming(caller)) return;
  const std::atomic<std::uint32_t>& lockings = caller.rig.state().lockings;
  std::uint32_t seen = lockings.load(std::memory_order_relaxed);
  for (int look = 0; look < kLooksInABurst; ++look) {
    for (int round = 0; round < kRoundsBetweenLooks; ++round) relax();
    const std::uint32_t before = std::exchange(seen, lockings.load(std::memory_order_relaxed));
    if (seen - before < 2) return;
  }
}

Txn::Txn(Caller& caller)
    : caller_(caller),
      state_(caller.rig.state()),
      journal_(state_.journals[caller.task % kJournals].data()) {
  count_streak(caller);
  lock();
}

Txn::~Txn() {
  if (locked_) unlock();
}

void Txn::lock() {
  if (state_.gone.load(std::memory_order_relaxed)) throw RigGone();
  const int status = acquire(state_, caller_);
  if (status == EOWNERDEAD) {
    roll_back();
    pthread_mutex_consistent(&state_.lock);
  } else if (status != 0) {
    throw RigGone();
  }
  locked_ = true;
  state_.lockings.store(state_.lockings.load(std::memory_order_relaxed) + 1,
                        std::memory_order_relaxed);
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
