// The peer iceoryx between two processes. It needs iox-roudi to be running.
#include <cstring>
#include <iceoryx_posh/popo/untyped_publisher.hpp>
#include <iceoryx_posh/popo/untyped_subscriber.hpp>
#include <iceoryx_posh/popo/wait_set.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>

#include "tests/bench/pair.h"

namespace npurig::bench {
namespace {

iox::capro::ServiceDescription topic(bool goes_down) {
  return goes_down ? iox::capro::ServiceDescription("npurig", "bench", "down")
                   : iox::capro::ServiceDescription("npurig", "bench", "up");
}

template <bool kPolls>
class IceoryxEnd : public End {
 public:
  explicit IceoryxEnd(const Setting& setting)
      : out_(topic(setting.is_first)), in_(topic(!setting.is_first)) {
    if (!kPolls)
      require(!waiter_.attachState(in_, iox::popo::SubscriberState::HAS_DATA).has_error(),
              "attaching");
  }

  void send(Message& message) override {
    while (!out_.hasSubscribers()) {
    }
    void* chunk = out_.loan(static_cast<std::uint32_t>(message.size())).value();
    std::memcpy(chunk, message.data(), message.size());
    out_.publish(chunk);
  }

  void receive(Message& message) override {
    while (!in_.hasData()) {
      if (!kPolls) waiter_.wait();
    }
    const void* chunk = in_.take().value();
    std::memcpy(message.data(), chunk, message.size());
    in_.release(chunk);
  }

 private:
  iox::popo::UntypedPublisher out_;
  iox::popo::UntypedSubscriber in_;
  iox::popo::WaitSet<> waiter_;
};

template <bool kPolls>
std::unique_ptr<End> open_end(const Setting& setting) {
  iox::runtime::PoshRuntime::initRuntime(setting.is_first ? iox::RuntimeName_t("npurig-first")
                                                          : iox::RuntimeName_t("npurig-second"));
  return make_end<IceoryxEnd<kPolls>>(setting);
}

}  // namespace
}  // namespace npurig::bench

int main(int argc, char** argv) {
  using namespace npurig::bench;
  return run_pair(argc, argv, {{"polling", open_end<true>}, {"blocking", open_end<false>}});
}
