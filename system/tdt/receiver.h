// Receives the outputs of device operators, with one thread for each channel. assembler.h says
// which losses can be seen, and how a channel recovers from them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"
#include "system/base/scheduler.h"
#include "system/tdt/output.h"

namespace npurig {
class Cann;
}

namespace npurig::tdt {

struct ChannelOptions {
  std::string name;
  std::uint32_t device = 0;
  std::size_t capacity = 128;
  // How long one receive waits. An idle channel notices a stop at most this late.
  std::chrono::milliseconds poll{800};
  // An output that declares or brings more than this is refused before it is allocated.
  std::uint64_t max_output_bytes = std::uint64_t{16} << 30;
};

struct Problem {
  enum class Kind : std::uint8_t {
    kBrokenOutput,    // Dropped whole.
    kReceiveFailed,   // An ABI call failed; `error.code` has its code. Once for a run of them.
    kConsumerFailed,  // The output was complete, and its consumer did not take it.
    kLostAtStop,      // Entries, or a part of an output, were left when the drain ended.
  };
  Kind kind;
  std::string channel;
  std::string output_name;  // Empty if not known.
  Error error;
};

// Called on a channel's thread, or on the thread that stops it. Calls for different channels may
// overlap. It must not throw or use the Receiver.
using ProblemHandler = std::function<void(const Problem&)>;

struct ChannelTotals {
  std::string channel;
  std::uint64_t delivered = 0;         // Outputs that the consumer took.
  std::uint64_t dropped = 0;           // Outputs that were broken, unfinished or not taken.
  std::uint64_t entries_lost = 0;      // Queue entries that were left at the stop.
  std::uint64_t ends_of_sequence = 0;  // They end a dataset, not the channel.
};

constexpr Nanos kDefaultDrainLimit = std::chrono::seconds(10);

class ChannelHandler;

// The set of open channels. Use it from one thread at a time. Must not outlive its Cann or its
// Scheduler, and must be stopped before the device is reset.
class Receiver {
 public:
  Receiver(Cann& cann, Scheduler& scheduler, ProblemHandler on_problem);
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver();  // Stops all channels.

  // Creates the channel and starts its thread. Fails if a channel of that name is open, on any
  // device. Requires: the device is open.
  Result<> open(const ChannelOptions& options, Consumer consumer);

  // Receives until the channel is empty and no output is half built, or until `drain_limit` has
  // passed, and then destroys the channel. Past the limit it waits only for a receive or a consumer
  // call that is already under way. Fails if no such channel is open.
  Result<ChannelTotals> stop(std::string_view channel, Nanos drain_limit = kDefaultDrainLimit);

  // The same for all channels, which drain side by side under one limit. In the order of opening.
  std::vector<ChannelTotals> stop_all(Nanos drain_limit = kDefaultDrainLimit);

 private:
  Cann& cann_;
  Scheduler& scheduler_;
  ProblemHandler on_problem_;
  std::vector<std::unique_ptr<ChannelHandler>> handlers_;
};

}  // namespace npurig::tdt
