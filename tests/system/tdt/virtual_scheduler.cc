#include "tests/system/tdt/virtual_scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace npurig::test {

std::chrono::microseconds VirtualScheduler::time_since_1970() {
  return std::chrono::duration_cast<std::chrono::microseconds>(now_);
}

bool VirtualScheduler::wait(const std::atomic<std::uint32_t>& word, std::uint32_t seen,
                            Nanos deadline, std::string_view /*reason*/) {
  const std::uint64_t ticket = ++last_ticket_;
  waiters_.push_back({.ticket = ticket, .word = &word, .seen = seen, .deadline = deadline});
  pass_turn();
  await_turn(ticket);
  return word != seen;
}

std::function<void()> VirtualScheduler::enlist(std::string_view /*name*/,
                                               std::function<void()> body) {
  const std::uint64_t ticket = ++last_ticket_;
  waiters_.push_back({.ticket = ticket});
  return [this, ticket, body = std::move(body)] {
    await_turn(ticket);
    body();
    pass_turn();
  };
}

void VirtualScheduler::pass_turn() {
  auto next = std::ranges::find_if(waiters_, [](const Waiter& waiter) {
    return waiter.word == nullptr || *waiter.word != waiter.seen;
  });
  if (next == waiters_.end()) {
    next = std::ranges::min_element(waiters_, {}, &Waiter::deadline);
    if (next->deadline == kNever) {
      fmt::print(stderr, "deadlock: every thread waits with no deadline\n");
      std::abort();
    }
    now_ = std::max(now_, next->deadline);
  }
  const std::scoped_lock lock(mutex_);
  turn_ = next->ticket;
  waiters_.erase(next);
  turn_passed_.notify_all();
}

void VirtualScheduler::await_turn(std::uint64_t ticket) {
  std::unique_lock lock(mutex_);
  turn_passed_.wait(lock, [&] { return turn_ == ticket; });
}

}  // namespace npurig::test
