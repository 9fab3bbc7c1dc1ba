#include "system/tdt/receiver.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "system/base/text.h"
#include "system/tdt/channel_handler.h"

namespace npurig::tdt {
namespace {

Result<> check(const ChannelOptions& options, const Consumer& consumer) {
  if (options.name.find('\0') != std::string::npos) return fail("its name holds a zero byte");
  // ACL takes 0 as "do not wait", which would spin, and less as "for ever", which would not stop.
  constexpr std::int32_t kLongestPollMs = std::numeric_limits<std::int32_t>::max();
  if (options.poll.count() < 1 || options.poll.count() > kLongestPollMs) {
    return fail("its poll time is {} ms, and must be 1 to {}", options.poll.count(),
                kLongestPollMs);
  }
  if (!consumer) return fail("it has no consumer");
  return {};
}

Nanos deadline_after(Scheduler& scheduler, Nanos limit) {
  const Nanos now = scheduler.now();
  return now + std::clamp(limit, Nanos::zero(), kNever - now);
}

}  // namespace

Receiver::Receiver(Cann& cann, Scheduler& scheduler, ProblemHandler on_problem)
    : cann_(cann), scheduler_(scheduler), on_problem_(std::move(on_problem)) {}

Receiver::~Receiver() { stop_all(); }

Result<> Receiver::open(const ChannelOptions& options, Consumer consumer) {
  if (auto checked = check(options, consumer); !checked) {
    return fail_in(fmt::format("cannot open the channel {}", quote(options.name)), checked.error());
  }
  if (std::ranges::find(handlers_, options.name, &ChannelHandler::name) != handlers_.end()) {
    return fail("the channel {} is already open", quote(options.name));
  }
  NPURIG_ASSIGN(Channel channel,
                Channel::create(cann_, options.device, options.name, options.capacity));
  // A handler that failed to get its place would be destroyed with its thread still running.
  handlers_.reserve(handlers_.size() + 1);
  handlers_.push_back(std::make_unique<ChannelHandler>(cann_, scheduler_, std::move(channel),
                                                       options, std::move(consumer), on_problem_));
  return {};
}

Result<ChannelTotals> Receiver::stop(std::string_view channel, Nanos drain_limit) {
  const auto found = std::ranges::find(handlers_, channel, &ChannelHandler::name);
  if (found == handlers_.end()) return fail("the channel {} is not open", quote(channel));
  const std::unique_ptr<ChannelHandler> handler = std::move(*found);
  handlers_.erase(found);
  handler->begin_stop(deadline_after(scheduler_, drain_limit));
  return handler->finish_stop();
}

std::vector<ChannelTotals> Receiver::stop_all(Nanos drain_limit) {
  if (handlers_.empty()) return {};
  const auto handlers = std::exchange(handlers_, {});
  const Nanos deadline = deadline_after(scheduler_, drain_limit);
  for (const auto& handler : handlers) handler->begin_stop(deadline);
  std::vector<ChannelTotals> totals;
  totals.reserve(handlers.size());
  for (const auto& handler : handlers) totals.push_back(handler->finish_stop());
  return totals;
}

}  // namespace npurig::tdt
