// One open channel and the thread that receives from it.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "system/base/scheduler.h"
#include "system/driver/channel.h"
#include "system/tdt/assembler.h"
#include "system/tdt/receiver.h"

namespace npurig::tdt {

// The owner calls begin_stop() and then finish_stop(), once each, before it destroys the handler.
class ChannelHandler {
 public:
  // Starts the thread. `on_problem` must outlive the handler.
  ChannelHandler(Cann& cann, Scheduler& scheduler, Channel channel, const ChannelOptions& options,
                 Consumer consumer, const ProblemHandler& on_problem);

  [[nodiscard]] const std::string& name() const { return options_.name; }

  // Makes the thread drain the channel, until `deadline` at most. Never waits.
  void begin_stop(Nanos deadline);

  // Waits for the drain, reports what it left, and destroys the channel.
  ChannelTotals finish_stop();

 private:
  void run();
  [[nodiscard]] std::chrono::milliseconds next_timeout(bool draining);
  Result<bool> receive(std::chrono::milliseconds timeout);
  [[nodiscard]] bool drained(bool found_empty) const;
  void note_failure(const Error& error);
  void pause(Nanos duration, bool draining);
  void dispatch();
  void consume(Output output);
  void drop(Problem::Kind kind, std::string output_name, Error error);
  void report(Problem::Kind kind, std::string output_name, Error error);

  Cann& cann_;
  Scheduler& scheduler_;
  const ChannelOptions options_;
  const Consumer consumer_;
  const ProblemHandler& on_problem_;

  // Shared by the owner and the thread. The deadline is written first.
  std::atomic<Nanos> deadline_ = kNever;
  std::atomic<bool> stopping_ = false;
  Signal stop_signal_;

  // The thread's until it is joined, and then the owner's.
  Channel channel_;
  std::optional<Dataset> dataset_;
  Assembler assembler_;
  Verdicts verdicts_;         // Of the last receive, until they are dispatched.
  std::string last_failure_;  // Empty after a receive that worked.
  Nanos backoff_{};
  ChannelTotals totals_;

  Thread thread_;  // Last, so that it starts when all else is ready.
};

}  // namespace npurig::tdt
