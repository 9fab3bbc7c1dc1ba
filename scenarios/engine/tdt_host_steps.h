// Steps that receive on TDT channels, through system/tdt.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "scenarios/engine/actor.h"
#include "system/tdt/receiver.h"

namespace npurig::engine {

class TdtHostSteps {
 public:
  explicit TdtHostSteps(Actor& actor);

  Result<> listen(const scenario::TdtListen& step);
  Result<Action> prepare_expect(const scenario::TdtExpect& step);
  Result<> expect_problem(const scenario::TdtExpectProblem& step);
  Result<> stop(const scenario::TdtStop& step);

  // Stops the channels that are still open. Fails if any delivered something that no step expected.
  Result<> finish();

 private:
  using Delivery = tl::expected<tdt::Output, tdt::Problem>;
  struct Inbox {
    std::deque<Delivery> deliveries;
    bool open = false;
    bool ignores_failed_calls = false;
  };

  Result<tdt::Consumer> make_consumer(const scenario::TdtListen& step);
  void deliver(const std::string& channel, Delivery delivery);
  Result<Delivery> take(const std::string& channel);

  Actor& actor_;
  std::mutex mutex_;  // Guards the inboxes, and is never held while a task waits.
  std::map<std::string, Inbox> inboxes_;
  Signal arrival_;
  tdt::Receiver receiver_;
};

}  // namespace npurig::engine
