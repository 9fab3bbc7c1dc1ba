// Our ways between a host and its device, and Boost's queue. It runs under `npurig exec`.
#include <unistd.h>

#include <boost/interprocess/ipc/message_queue.hpp>

#include "emulator/device/txn.h"
#include "emulator/lib/hooks.h"
#include "system/driver/cann.h"
#include "system/driver/queue.h"
#include "system/format/tdt_entry.h"
#include "system/tdt/receiver.h"
#include "tests/bench/pair.h"

namespace npurig::bench {
namespace {

namespace ipc = boost::interprocess;

// All queues hold equally much.
std::uint32_t depth_for(const Setting& setting) { return setting.bytes > 4096 ? 4 : 1024; }

std::string name_for(const Setting& setting, bool is_outgoing) {
  return fmt::format("npurig-bench-{}-{}", setting.first_pid,
                     setting.is_first == is_outgoing ? "down" : "up");
}

class BoostEnd : public End {
 public:
  explicit BoostEnd(const Setting& setting)
      : out_(ipc::open_or_create, name_for(setting, true).c_str(), depth_for(setting),
             setting.bytes),
        in_(ipc::open_or_create, name_for(setting, false).c_str(), depth_for(setting),
            setting.bytes) {
    if (setting.is_first) return;
    for (const bool is_outgoing : {true, false})
      ipc::message_queue::remove(name_for(setting, is_outgoing).c_str());
  }

  void send(Message& message) override { out_.send(message.data(), message.size(), 0); }
  void receive(Message& message) override {
    std::size_t size = 0;
    unsigned priority = 0;
    in_.receive(message.data(), message.size(), size, priority);
  }

 private:
  ipc::message_queue out_;
  ipc::message_queue in_;
};

// The first end is the host. The second plays its device, as a scenario's device actor does.
class RigEnd : public End {
 protected:
  explicit RigEnd(const Setting& setting)
      : cann_(Cann::load(secure_getenv("ASCEND_HOME_PATH")).value()), setting_(setting) {
    if (setting.is_first) {
      require(cann_->aclrtSetDevice(0) == 0 && cann_->halQueueInit(0) == 0, "opening the device");
      return;
    }
    setenv(emulator::kSideVariable, "device", 1);  // NOLINT(concurrency-mt-unsafe)
    const std::string host = std::to_string(setting.first_pid);
    setenv("ASCEND_HOSTPID", host.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    require(cann_->halQueueInit(0) == 0, "halQueueInit");
    device::Txn txn(emulator::hooks::caller());
    txn.set(txn.process().plays_device, true);
  }

  [[nodiscard]] std::uint32_t find_queue(bool is_outgoing) const {
    const device::Txn txn(emulator::hooks::caller());
    for (device::Index row = 1;; ++row) {
      if (txn.state().queues[row].name.view() == name_for(setting_, is_outgoing))
        return txn.state().queues[row].id;
    }
  }

  [[nodiscard]] acltdtChannelHandle* open_channel(bool is_outgoing) const {
    return cann_->acltdtCreateChannelWithCapacity(0, name_for(setting_, is_outgoing).c_str(),
                                                  depth_for(setting_) + 1);
  }

  std::unique_ptr<Cann> cann_;
  Setting setting_;
};

class DriverEnd : public RigEnd {
 public:
  explicit DriverEnd(const Setting& setting) : RigEnd(setting) {
    if (setting.is_first) channels_ = {open_channel(true), open_channel(false)};
    out_ = find_queue(true);
    in_ = find_queue(false);
  }

  void send(Message& message) override {
    require(cann_->halQueueEnQueueBuff(0, out_, segments(message), -1) == 0, "an enqueue");
  }
  void receive(Message& message) override {
    require(cann_->halQueueDeQueueBuff(0, in_, segments(message), -1) == 0, "a dequeue");
  }

 protected:
  buff_iovec* segments(Message& message) {
    auto* list = new (storage_.data()) buff_iovec;
    list->context_base = nullptr;
    list->context_len = 0;
    list->count = 1;
    list->ptr[0] = {message.data(), message.size()};
    return list;
  }

  std::array<acltdtChannelHandle*, 2> channels_{};
  std::uint32_t out_ = 0;
  std::uint32_t in_ = 0;

 private:
  alignas(buff_iovec) std::array<char, sizeof(buff_iovec) + sizeof(iovec_info)> storage_{};
};

// The host uses ACL's channels. The device takes whole entries, and sends packed ones.
class TensorEnd : public DriverEnd {
 public:
  explicit TensorEnd(const Setting& setting)
      : DriverEnd(setting),
        data_(setting.bytes + 4096, 1),
        length_(static_cast<std::int64_t>(setting.bytes)) {
    if (!setting.is_first) return;
    sent_ = cann_->acltdtCreateDataset();
    received_ = cann_->acltdtCreateDataset();
    cann_->acltdtAddDataItem(
        sent_, cann_->acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, &length_, 1, ACL_INT8,
                                           data_.data(), setting.bytes));
  }

  void send(Message& /*message*/) override {
    if (setting_.is_first)
      return require(cann_->acltdtSendTensor(channels_[0], sent_, -1) == 0, "acltdtSendTensor");
    const tdt::Record record{.acl_type = ACL_INT8,
                             .dims = object_bytes(length_),
                             .data = std::as_bytes(std::span(data_).first(setting_.bytes))};
    require(enqueue_copy(*cann_, 0, out_, writer_.lay_out({&record, 1}, tdt::Layout::kPacked), -1)
                .has_value(),
            "an enqueue");
  }

  void receive(Message& /*message*/) override {
    if (!setting_.is_first) return DriverEnd::receive(data_);
    require(cann_->acltdtReceiveTensor(channels_[1], received_, -1) == 0, "acltdtReceiveTensor");
  }

 private:
  Message data_;
  std::int64_t length_;
  acltdtDataset* sent_ = nullptr;
  acltdtDataset* received_ = nullptr;
  tdt::EntryWriter writer_;
};

// A round trip is one byte down, and a tensor in slices of 1 MiB up through system/tdt.
class ReceiverEnd : public RigEnd {
 public:
  explicit ReceiverEnd(const Setting& setting)
      : RigEnd(setting), receiver_(*cann_, Scheduler::real(), [](const tdt::Problem&) {
          require(false, "receiving");
        }) {
    if (setting.is_first) {
      require(open_channel(true) != nullptr, "opening a channel");
      require(receiver_
                  .open({.name = name_for(setting, false),
                         .capacity = 5,
                         .poll = std::chrono::milliseconds(10)},
                        [this](const tdt::Output&) {
                          ++arrived_;
                          arrived_.notify_one();
                          return Result<>();
                        })
                  .has_value(),
              "opening the receiver");
    }
    down_ = find_queue(setting.is_first);
    up_ = find_queue(!setting.is_first);
  }

  void send(Message& message) override {
    if (setting_.is_first) {
      const ByteView byte = bytes_of("x");
      return require(enqueue_copy(*cann_, 0, down_, {&byte, 1}, -1).has_value(), "an enqueue");
    }
    const Shape shape{std::ssize(message)};
    const TensorView tensor{DataType::kInt8, shape, std::as_bytes(std::span(message))};
    const auto entries = tdt::split_output("x", {&tensor, 1}, 1 << 20).value();
    for (const auto& records : entries)
      require(enqueue_copy(*cann_, 0, up_, writer_.lay_out(records, tdt::Layout::kPacked), -1)
                  .has_value(),
              "an enqueue");
  }

  void receive(Message& /*message*/) override {
    if (setting_.is_first) return arrived_.wait(taken_++);
    char byte = 0;
    rtMemQueueBuffInfo segment{&byte, 1};
    rtMemQueueBuff_t entry{.buffInfo = &segment, .buffCount = 1};
    require(cann_->rtMemQueueDeQueueBuff(0, down_, &entry, -1) == 0, "a dequeue");
  }

 private:
  std::atomic<int> arrived_ = 0;
  int taken_ = 0;
  tdt::Receiver receiver_;
  tdt::EntryWriter writer_;
  std::uint32_t down_ = 0;
  std::uint32_t up_ = 0;
};

// A round trip is one halEschedSubmitEventSync, which the device process answers.
class EventEnd : public RigEnd {
 public:
  explicit EventEnd(const Setting& setting) : RigEnd(setting) {
    require(cann_->halEschedAttachDevice(0) == 0, "halEschedAttachDevice");
    if (setting.is_first) return;
    require(cann_->halEschedCreateGrp(0, kGroup, GRP_TYPE_BIND_CP_CPU) == 0 &&
                cann_->halEschedSubscribeEvent(0, kGroup, 0, std::uint64_t{1} << kEvent) == 0,
            "subscribing");
    cann_->halEschedWaitEvent(0, kGroup, 0, 0, &request_);
  }

  void send(Message& message) override {
    event_proc_result body{};
    if (setting_.is_first) {
      event_summary event{.pid = setting_.second_pid,
                          .grp_id = kGroup,
                          .event_id = kEvent,
                          .msg_len = static_cast<unsigned>(message.size()),
                          .msg = message.data(),
                          .dst_engine = CCPU_DEVICE};
      event_reply reply{.buf = reinterpret_cast<char*>(&body), .buf_len = sizeof body};
      return require(cann_->halEschedSubmitEventSync(0, &event, -1, &reply) == 0, "a request");
    }
    const auto header = load<event_sync_msg>(request_.priv.msg);
    event_summary answer{.pid = static_cast<int>(header.pid),
                         .grp_id = header.gid,
                         .event_id = static_cast<EVENT_ID>(header.event_id),
                         .subevent_id = header.subevent_id,
                         .msg_len = sizeof body,
                         .msg = reinterpret_cast<char*>(&body),
                         .dst_engine = header.dst_engine};
    require(cann_->halEschedSubmitEvent(0, &answer) == 0, "an answer");
  }

  void receive(Message& /*message*/) override {
    if (!setting_.is_first)
      require(cann_->halEschedWaitEvent(0, kGroup, 0, -1, &request_) == 0, "a wait");
  }

 private:
  static constexpr unsigned kGroup = 1;
  static constexpr auto kEvent = static_cast<EVENT_ID>(50);
  event_info request_{};
};

// No message passes: the first end copies into memory that is new, as a receiver has to.
class FreshCopyEnd : public End {
 public:
  explicit FreshCopyEnd(const Setting& setting) : is_first_(setting.is_first) {}
  void send(Message& message) override {
    if (is_first_) copy_ = Message(message);
  }
  void receive(Message& /*message*/) override { copy_ = {}; }

 private:
  bool is_first_;
  Message copy_;
};

}  // namespace
}  // namespace npurig::bench

int main(int argc, char** argv) {
  using namespace npurig::bench;
  return run_pair(argc, argv,
                  {{"boost", make_end<BoostEnd>},
                   {"driver", make_end<DriverEnd>},
                   {"tensor", make_end<TensorEnd>},
                   {"receiver", make_end<ReceiverEnd>},
                   {"event", make_end<EventEnd>},
                   {"fresh-copy", make_end<FreshCopyEnd>}});
}
