// Scenarios in which a host feeds the device, or uses a queue through single calls.
#include "scenarios/search/draft.h"

namespace npurig::search {
namespace {

std::string arg(std::string_view name, std::string_view value) {
  return fmt::format(" arg {{ name: \"{}\" {} }}", name, value);
}

// One queue of the host's, beside what it should hold.
class QueueUser {
 public:
  QueueUser(Draft& draft, unsigned depth)
      : draft_(draft),
        host_(draft.actor("host")),
        depth_(depth),
        device_(arg("device", fmt::format("number: {}", draft.device))),
        queue_(arg("qid", fmt::format("use: \"{}\"", draft.name("queue")))) {
    call("rtSetDevice", device_);
    call("rtMemQueueInit", device_);
    call("rtMemQueueCreate", device_ + arg("attributes.depth", fmt::format("number: {}", depth)) +
                                 arg("qid", fmt::format("bind: \"{}\"", draft.name("queue"))));
  }

  void move(Picker pick) {
    const unsigned kind = pick.below(10);
    const std::string timeout = arg("timeout_ms", fmt::format("number: {}", pick.among({0, 7})));
    if (kind == 9) {
      entries_.clear();
      return call("rtMemQueueReset", device_ + queue_);
    }
    if (kind >= 6) return take(timeout);
    const std::string text = fmt::format("{:.<{}}", ++sent_, pick.among({1, 64, 3000}));
    const std::string arguments = queue_ + arg("data", fmt::format("text: \"{}\"", text)) + timeout;
    if (entries_.size() + 1 >= depth_)
      return call("acltdtEnqueueData", arguments + " returns: ACL_ERROR_RT_QUEUE_FULL");
    ++admitted_;
    if (kind == 3)
      draft_.fault("host", fmt::format("at: \"queue.entry\" nth: {} drop: true", admitted_));
    if (kind >= 4)
      draft_.fault("host", fmt::format("at: \"memory.allocate\" nth: {} {}: true", admitted_,
                                       kind == 4 ? "dirty" : "exhaust"));
    call("acltdtEnqueueData",
         arguments + (kind == 5 ? " returns: ACL_ERROR_RT_MEMORY_ALLOCATION" : ""));
    if (kind != 3 && kind != 5) entries_.push_back(text);
  }

  void finish() {
    while (!entries_.empty()) take("");
    take("");
    call("rtMemQueueDestroy", device_ + queue_);
    call("rtDeviceReset", device_);
  }

 private:
  void call(std::string_view function, const std::string& rest) {
    host_.add("call {{ function: \"{}\"{} }}", function, rest);
  }

  void take(const std::string& timeout) {
    const std::string arguments = queue_ + arg("size", "number: 4096") + timeout;
    if (entries_.empty())
      return call("acltdtDequeueData", arguments + " returns: ACL_ERROR_RT_QUEUE_EMPTY");
    call("acltdtDequeueData",
         arguments + arg("data", fmt::format("expect_text: \"{}\"", entries_.front())) +
             arg("length", fmt::format("expect_number: {}", entries_.front().size())));
    entries_.pop_front();
  }

  Draft& draft_;
  Lines& host_;
  unsigned depth_;
  std::string device_;
  std::string queue_;
  std::deque<std::string> entries_;
  unsigned sent_ = 0;
  unsigned admitted_ = 0;
};

}  // namespace

void pass_bytes_through_a_queue(Draft& draft, Picker setting, Moves moves) {
  QueueUser user(draft, setting.among({8, 2, 3}));
  for (const Choices& move : moves) user.move(Picker(move));
  user.finish();
}

void feed_a_model(Draft& draft, Picker setting, Moves moves) {
  const std::string channel = draft.name("data");
  const unsigned capacity = setting.among({128, 2, 3});
  const unsigned ending = setting.below(4);
  Lines sends = steps();
  std::string batches;
  for (const Choices& move : moves) {
    Picker pick(move);
    std::string tensors = fmt::format("tensor {{ {} }}", any_tensor(pick).text);
    if (pick.one_in(3)) tensors += fmt::format(" tensor {{ {} }}", any_tensor(pick).text);
    sends.add("tdt_send {{ channel: \"{}\" capacity: {} {} }}", channel, capacity, tensors);
    batches += fmt::format(" batch {{ {} }}", tensors);
  }
  Lines& model = draft.model("net");
  model.add("name: \"next\" get_next {{ channel: \"{}\"{} }}", channel, batches);
  model.add("name: \"work\" duration_us: {}", setting.among({0, 30'000}));
  Lines& host = draft.actor("host");
  host.add("run_model {{ model: \"{}\" steps: {} }}", draft.name("net"),
           moves.size() + (ending == 0 ? 0 : 1));
  host.append(sends);
  if (ending == 1) host.add("tdt_send {{ channel: \"{}\" end_of_sequence: true }}", channel);
  if (ending == 2)
    draft.fault(
        "", fmt::format("at: \"op\" about: \"next\" nth: {} fail: ACL_ERROR_RT_AICORE_EXCEPTION",
                        moves.size() + 1));
  const std::array kErrors = {"", "ACL_ERROR_RT_END_OF_SEQUENCE", "ACL_ERROR_RT_AICORE_EXCEPTION",
                              "ACL_ERROR_RT_AICPU_TIMEOUT"};
  host.add("synchronize {{}}{}",
           ending == 0 ? "" : fmt::format(" expect_error {{ code: {} }}", kErrors.at(ending)));
  if (setting.one_in(3)) {
    // The device begins only when the host has begun to send.
    draft.fault("", fmt::format("at: \"op\" nth: 1 hold_until: \"{}\"", draft.name("sending")));
    draft.fault("host", fmt::format("call: \"acltdtSendTensor\" nth: 1 mark: \"{}\"",
                                    draft.name("sending")));
  }
  draft.checks.add("queue {{ name: \"{0}\" enqueued: {1} dequeued: {1} }}", channel,
                   moves.size() + (ending == 1 ? 1 : 0));
}

}  // namespace npurig::search
