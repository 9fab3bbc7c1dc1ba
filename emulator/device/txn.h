// Changes to the shared state that either happen whole or not at all, whenever their process dies.
#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <type_traits>

#include "emulator/device/rig.h"

namespace npurig::device {

// Holds the machine's one lock. Each set() first notes the old value in a journal; if the holder
// dies, the next one undoes what was not committed. Destruction commits.
class Txn {
 public:
  explicit Txn(Caller& caller);  // Throws RigGone.
  Txn(const Txn&) = delete;
  Txn& operator=(const Txn&) = delete;
  ~Txn();

  [[nodiscard]] Caller& caller() const { return caller_; }
  [[nodiscard]] Rig& rig() const { return caller_.rig; }
  [[nodiscard]] State& state() const { return state_; }
  [[nodiscard]] Process& process() const { return state_.processes[caller_.process]; }

  template <class T>
  void set(Cell<T>& cell, std::type_identity_t<T> value) {
    const std::uint32_t size = state_.journal_size;
    if (size == kJournalEntries || rig().before_write != nullptr) [[unlikely]] {
      prepare_unusual_write();
    }
    JournalEntry& entry = journal_[size];
    entry.offset = offset_of(&cell);
    entry.size = sizeof(T);
    std::memcpy(&entry.old_value, &cell.value_, sizeof(T));
    // Death is like a signal: only the compiler could show it these writes out of order.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    state_.journal_size = size + 1;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    cell.value_ = value;
  }

  template <class T>
  void add(Cell<T>& cell, std::type_identity_t<T> amount) {
    set(cell, static_cast<T>(cell + amount));
  }

  template <class T>
  void subtract(Cell<T>& cell, std::type_identity_t<T> amount) {
    set(cell, static_cast<T>(cell - amount));
  }

  // Makes the changes so far permanent. Requires: the state is consistent.
  void commit() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    state_.journal_size = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  // Ends one step of a long job: commits, and now and then lets others have the lock.
  void end_step();

  // Ends the waits on `point`, as soon as the lock is released.
  void notify(WaitPoint& point) {
    if (point.wanted) announce(point);
  }

  // Commits, runs `work` without the lock, and takes it again. Anything may change meanwhile.
  template <class Work>
  void without_lock(Work&& work) {
    unlock();
    work();
    lock();
  }

  [[nodiscard]] std::uint32_t offset_of(const void* field) const {
    return static_cast<std::uint32_t>(static_cast<const std::byte*>(field) -
                                      reinterpret_cast<const std::byte*>(&state_));
  }

 private:
  void lock();
  void unlock();
  void roll_back();
  void prepare_unusual_write();
  void announce(WaitPoint& point);

  Caller& caller_;
  State& state_;
  JournalEntry* journal_;
  bool locked_ = false;
  std::uint8_t steps_ = 0;
  std::uint8_t wake_count_ = 0;
  std::array<WaitPoint*, 4> wakes_{};
};

// Two threads that stream through one queue would pass the lock, and all that it guards, between
// their cores for each entry. So one that keeps making the same call stays away for a moment when
// it meets the other, for as long as that is busy. Requires: it does not hold the lock.
void sit_out_if_streaming(const Caller& caller);

inline bool is_streaming(const Caller& caller) { return caller.streak >= 32; }

// Tells the processor that this thread is in a spin loop.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

}  // namespace npurig::device
