#include "system/tdt/channel_handler.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "system/base/text.h"

namespace npurig::tdt {
namespace {

using std::chrono::milliseconds;
using enum Problem::Kind;

constexpr Nanos kShortestPause = milliseconds(1);
constexpr Nanos kLongestPause = milliseconds(100);

Result<> call(const Consumer& consumer, Output output) {
  try {
    return consumer(std::move(output));
  } catch (const std::exception& exception) {
    return fail("the consumer threw an exception: {}", printable(exception.what()));
  } catch (...) {
    return fail("the consumer threw an exception");
  }
}

}  // namespace

ChannelHandler::ChannelHandler(Cann& cann, Scheduler& scheduler, Channel channel,
                               const ChannelOptions& options, Consumer consumer,
                               const ProblemHandler& on_problem)
    : cann_(cann),
      scheduler_(scheduler),
      options_(options),
      consumer_(std::move(consumer)),
      on_problem_(on_problem),
      stop_signal_(scheduler),
      channel_(std::move(channel)),
      assembler_(options.max_output_bytes),
      totals_{.channel = options.name},
      thread_(scheduler, fmt::format("tdt {}", printable(options.name)), [this] { run(); }) {}

void ChannelHandler::begin_stop(Nanos deadline) {
  deadline_ = deadline;
  stopping_ = true;
  stop_signal_.notify();
}

ChannelTotals ChannelHandler::finish_stop() {
  scheduler_.hold_point("tdt.stop", options_.name);
  thread_.join();
  for (auto& verdict : assembler_.finish()) {
    BrokenOutput& broken = verdict.error();
    drop(kLostAtStop, std::move(broken.name),
         fail_in("unfinished at the stop", broken.error).value());
  }
  if (auto waiting = channel_.waiting_entries(); !waiting) {
    report(kReceiveFailed, {}, fail_in("cannot count the entries left", waiting.error()).value());
  } else if (*waiting > 0) {
    totals_.entries_lost = *waiting;
    const std::string entries = count_of(*waiting, "entry", "entries");
    report(kLostAtStop, {}, {.message = fmt::format("{} left in the queue at the stop", entries)});
  }
  if (auto closed = channel_.close(); !closed) report(kReceiveFailed, {}, closed.error());
  totals_.ends_of_sequence = assembler_.ends_of_sequence();
  return totals_;
}

void ChannelHandler::run() {
  while (true) {
    // Read before the receive: only one that began after the stop can show that all has come.
    const bool draining = stopping_;
    const Nanos start = scheduler_.now();
    if (start >= deadline_.load()) break;

    const Result<bool> received = receive(next_timeout(draining));
    if (received) {
      last_failure_.clear();
      backoff_ = {};
    } else {
      note_failure(received.error());
    }
    dispatch();
    if (received && *received) continue;
    if (draining && drained(/*found_empty=*/received.has_value())) break;

    // ACL can also say "empty" at once, without having waited.
    const bool waited = scheduler_.now() - start >= kShortestPause;
    if (!received || !waited) pause(std::max(backoff_, kShortestPause), draining);
  }
  dataset_.reset();
}

milliseconds ChannelHandler::next_timeout(bool draining) {
  if (!draining) return options_.poll;
  if (!assembler_.half_built()) return {};
  const Nanos left = std::clamp<Nanos>(deadline_.load() - scheduler_.now(), {}, options_.poll);
  return std::chrono::ceil<milliseconds>(left);
}

// False if no entry came. Whatever the result, it may leave verdicts to dispatch.
Result<bool> ChannelHandler::receive(milliseconds timeout) {
  if (!dataset_) {
    NPURIG_ASSIGN(Dataset dataset, Dataset::create(cann_));
    dataset_.emplace(std::move(dataset));
  }
  Result<bool> received = channel_.receive(*dataset_, timeout);
  if (received ? !*received : !Channel::may_have_consumed(received.error())) return received;

  const Result<Dataset::Content> content = received ? dataset_->read() : Failure(received.error());
  verdicts_ = content ? assembler_.add(content->name, content->items) : assembler_.lose_entry();
  // ACL would show this entry's name again with the next entry that has none.
  if (!content || !content->name.empty()) dataset_.reset();
  NPURIG_TRY(content);
  return true;
}

// The queue's size has the last word, since a receive can fail or give up with entries waiting.
bool ChannelHandler::drained(bool found_empty) const {
  if (assembler_.half_built()) return false;
  const auto waiting = channel_.waiting_entries();
  return waiting ? *waiting == 0 : found_empty;
}

void ChannelHandler::note_failure(const Error& error) {
  backoff_ = std::clamp(2 * backoff_, kShortestPause, kLongestPause);
  if (std::exchange(last_failure_, error.message) != error.message) {
    report(kReceiveFailed, {}, error);
  }
}

// A stop cuts the pause short, and so does the end of the drain.
void ChannelHandler::pause(Nanos duration, bool draining) {
  stop_signal_.wait_until([&] { return stopping_ != draining; }, "the time to receive again",
                          std::min(scheduler_.now() + duration, deadline_.load()));
}

void ChannelHandler::dispatch() {
  for (auto& verdict : std::exchange(verdicts_, {})) {
    if (verdict) {
      consume(*std::move(verdict));
    } else {
      drop(kBrokenOutput, std::move(verdict.error().name), std::move(verdict.error().error));
    }
  }
}

void ChannelHandler::consume(Output output) {
  std::string name = output.name;
  scheduler_.hold_point("tdt.deliver", options_.name);
  if (scheduler_.now() > deadline_.load()) {
    drop(kLostAtStop, std::move(name), {.message = "it came after the drain had ended"});
  } else if (auto taken = call(consumer_, std::move(output)); !taken) {
    drop(kConsumerFailed, std::move(name), std::move(taken).error());
  } else {
    ++totals_.delivered;
  }
}

void ChannelHandler::drop(Problem::Kind kind, std::string output_name, Error error) {
  ++totals_.dropped;
  report(kind, std::move(output_name), std::move(error));
}

void ChannelHandler::report(Problem::Kind kind, std::string output_name, Error error) {
  if (!on_problem_) return;
  on_problem_({.kind = kind,
               .channel = options_.name,
               .output_name = std::move(output_name),
               .error = std::move(error)});
}

}  // namespace npurig::tdt
