// Scenarios in which a device sends outputs to system/tdt. What was sent must arrive once, in order
// and intact, and what a fault or a stop touched must be reported in its place.
#include <utility>

#include "scenarios/search/draft.h"

namespace npurig::search {
namespace {

constexpr unsigned kSliceBytes = 256;
constexpr unsigned kOutputLimitBytes = 100'000;

// A tensor that goes in this many slices, of which the last is short.
std::string sliced_tensor(unsigned slices, unsigned seed) {
  return fmt::format("tensor {{ dtype: FLOAT32 shape: [{}] random_seed: {} }}",
                     (slices * kSliceBytes / 4) - 1 - (seed % 60), seed);
}

// The steps of both ends, and the count of what the receiver should make of them.
class Traffic {
 public:
  Traffic(Draft& draft, bool hides_failed_calls)
      : draft_(draft), hides_failed_calls_(hides_failed_calls) {}

  void move(Picker pick) {
    // Damage right after other damage may go under one report.
    const unsigned kind = pick.below(needs_clean_output_ ? 3 : 17);
    needs_clean_output_ = false;
    const std::string name = fmt::format("t{}", ++outputs_);
    const unsigned slices = 4 + pick.below(3);
    const std::string sliced = sliced_tensor(slices, pick.below(256));
    const auto tensor = [&] { return fmt::format("tensor {{ {} }}", any_tensor(pick).text); };
    switch (kind) {
      case 0: return arrives(name, tensor(), 0, 1);
      case 1: return arrives(name, sliced, kSliceBytes, slices);
      case 2:
        return arrives(name, R"(tensor { text: "a" } )" + tensor() + R"( tensor { text: "" })", 0,
                       1);
      case 3: return arrives(name, sliced + ' ' + sliced_tensor(2, 1), kSliceBytes, slices + 2);
      case 4:
        return arrives(name, fmt::format("tensor {{ text: \"{:.<600}\" }}", name), kSliceBytes, 3);
      case 5: return arrives("", tensor(), 0, 1);
      case 6: return arrives("again", sliced, kSliceBytes, slices);
      case 7: return lose_entry(name, sliced, slices, 1 + pick.below(slices));
      case 8:
      case 9:
        draft_.fault("", fmt::format("at: \"queue.entry\" nth: {} {}: true", entries + 2,
                                     kind == 8 ? "drop" : "reorder"));
        emit(name, sliced, kSliceBytes, slices);
        return is_dropped("is missing");
      case 10: return spoil_entry(name, tensor(), pick);
      case 11:
        npu.add("tdt_emit {{ channel: \"{}\" end_of_sequence: true }}", channel);
        ++entries;
        ++ends_of_sequence_;
        return;
      case 12: return npu.add("sleep_ms: {}", pick.among({1, 799, 800, 2500}));
      case 13:
        emit(name,
             fmt::format("tensor {{ dtype: INT8 shape: [{}] values: 1 }}", kOutputLimitBytes + 1),
             0, 1);
        return is_dropped("the limit");
      case 14:
        // Two int32 with the bytes of one or three, and an item that the device marks as abnormal.
        npu.add(
            "tdt_emit_entry {{ channel: \"{}\" name: \"{}\" item {{ type: 3 dims: 2 size_bytes: {} "
            "}} }}",
            channel, name, pick.among({4, 12}));
        ++entries;
        return is_dropped("takes 8 bytes");
      case 15:
        npu.add(
            "tdt_emit_entry {{ channel: \"{}\" name: \"{}\" item {{ type: 3 size_bytes: 4 }} item "
            "{{ kind: 2 }} }}",
            channel, name);
        ++entries;
        return is_dropped("abnormal");
      default:
        return arrives(
            name, fmt::format("tensor {{ dtype: INT8 shape: [{}] values: 1 }}", kOutputLimitBytes),
            0, 1);
    }
  }

  // The sender fails or dies in the middle of one more output.
  void break_off(bool is_killed) {
    draft_.fault("npu",
                 fmt::format("at: \"queue.entry\" nth: {} {}", entries + 3,
                             is_killed ? R"(signal: "SIGKILL")" : "fail: DRV_ERROR_OUT_OF_MEMORY"));
    npu.add("tdt_emit {{ channel: \"{}\" name: \"cut\" slice_bytes: {} {} }}{}", channel,
            kSliceBytes, sliced_tensor(4, 0),
            is_killed ? "" : " expect_error { code: DRV_ERROR_OUT_OF_MEMORY }");
    settle_open_output();
    ++dropped_;
    has_open_output_ = true;
  }

  void finish(Lines& host, bool stops_first) const {
    if (!stops_first) host.append(expected_);
    host.add("join: \"{}\"", draft_.name("npu"));
    host.add(
        "tdt_stop {{ channel: \"{}\" drain_ms: 60000 delivered: {} dropped: {} entries_lost: 0 "
        "ends_of_sequence: {} }}",
        channel, delivered_, dropped_, ends_of_sequence_);
    if (stops_first) host.append(expected_);
    if (has_open_output_)
      host.add("tdt_expect_problem {{ channel: \"{}\" contains: \"unfinished at the stop\" }}",
               channel);
  }

  [[nodiscard]] bool has_delivery() const { return delivered_ != 0; }

  const std::string channel = "ms_tensor_dump";
  Lines npu = steps();
  unsigned entries = 0;  // That reach the point "queue.entry".

 private:
  void emit(const std::string& name, const std::string& items, unsigned slice_bytes,
            unsigned entry_count, std::string_view more = "") {
    npu.add("tdt_emit {{ channel: \"{}\" name: \"{}\" {}{}{} }}", channel, name,
            slice_bytes == 0 ? "" : fmt::format("slice_bytes: {} ", slice_bytes), items, more);
    entries += entry_count;
  }

  void expect_problem(std::string_view text) {
    expected_.add("tdt_expect_problem {{ channel: \"{}\" contains: \"{}\" }}", channel, text);
  }

  // An output that has lost its end is reported when the next begins.
  void settle_open_output() {
    if (std::exchange(has_open_output_, false)) expect_problem("is missing");
  }

  void arrives(const std::string& name, const std::string& items, unsigned slice_bytes,
               unsigned entry_count) {
    emit(name, items, slice_bytes, entry_count);
    settle_open_output();
    expected_.add("tdt_expect {{ channel: \"{}\" name: \"{}\" {} }}", channel, name, items);
    ++delivered_;
  }

  void is_dropped(std::string_view cause) {
    expect_problem(cause);
    ++dropped_;
  }

  void lose_entry(const std::string& name, const std::string& sliced, unsigned slices,
                  unsigned lost) {
    emit(name, sliced, kSliceBytes, slices - 1, fmt::format(" lose_entry: {}", lost));
    if (lost != slices) return is_dropped("is missing");
    ++dropped_;
    has_open_output_ = needs_clean_output_ = true;
  }

  // ACL takes such an entry off the queue, and then fails.
  void spoil_entry(const std::string& name, const std::string& item, Picker& pick) {
    draft_.fault("", fmt::format("at: \"queue.entry\" nth: {} corrupt {{ {} }}", entries + 1,
                                 pick.among({"truncate: 70", R"(field: "rank" value: -1)",
                                             R"(field: "data_bytes" value: 1000000)"})));
    emit(name, item, 0, 1);
    if (!hides_failed_calls_) expect_problem("acltdtReceiveTensor");
    needs_clean_output_ = true;
  }

  Draft& draft_;
  bool hides_failed_calls_;
  Lines expected_ = steps();
  unsigned outputs_ = 0;
  unsigned delivered_ = 0;
  unsigned dropped_ = 0;
  unsigned ends_of_sequence_ = 0;
  bool has_open_output_ = false;
  bool needs_clean_output_ = false;
};

// None of these takes an entry, so none excuses a loss.
void trouble_receiver(Draft& draft, unsigned trouble, Picker& pick) {
  const char* failure = pick.among({R"(call: "halQueuePeek" fail: DRV_ERROR_INNER_ERR)",
                                    R"(call: "acltdtReceiveTensor" fail: ACL_ERROR_RT_QUEUE_EMPTY)",
                                    R"(call: "halQueueDeQueueBuff" fail: DRV_ERROR_OUT_OF_MEMORY)",
                                    R"(call: "acltdtCreateDataset" fail: ACL_ERROR_BAD_ALLOC)",
                                    R"(at: "queue.receive" fail: DRV_ERROR_QUEUE_EMPTY)"});
  const char* pause = pick.among({R"(call: "acltdtReceiveTensor")", R"(at: "tdt.deliver")",
                                  R"(at: "queue.receive")", R"(at: "tdt.stop")"});
  if (trouble == 1)
    draft.fault("host", fmt::format("{} chance: 0.3 stall_ms: {}", pause, pick.among({1, 900})));
  if (trouble == 2)
    draft.fault("host", fmt::format("{} chance: {}", failure, pick.among({0.2, 0.6})));
  if (trouble == 3)
    draft.fault("host", R"(call: "acltdtQueryChannelSize" fail: 507899 chance: 0.5)");
}

std::string device_actor(const Draft& draft, bool is_thread) {
  return is_thread ? fmt::format("side: DEVICE thread_of: \"{}\"", draft.name("host"))
                   : "side: DEVICE";
}

}  // namespace

void receive_outputs(Draft& draft, Picker setting, Moves moves) {
  const unsigned capacity = setting.among({128, 2, 3, 5});
  const bool is_thread = setting.one_in(2);
  const bool stops_first = setting.one_in(2);
  const unsigned ending = setting.below(5);
  const unsigned trouble = setting.below(4);
  Traffic traffic(draft, trouble >= 2);
  Lines& host = draft.actor("host");
  host.add("tdt_listen {{ channel: \"{}\" capacity: {} max_output_bytes: {}{} }}", traffic.channel,
           capacity, kOutputLimitBytes, trouble >= 2 ? " ignore_failed_calls: true" : "");
  trouble_receiver(draft, trouble, setting);
  for (const Choices& move : moves) traffic.move(Picker(move));
  // A rule that gets no occasion fails the run, and some get theirs only from an output.
  if (trouble != 0 && !traffic.has_delivery()) traffic.move(Picker(Choices{}));
  if (ending >= 3) traffic.break_off(ending == 4 && !is_thread);
  traffic.finish(host, stops_first);
  draft.actor("npu", device_actor(draft, is_thread)).append(traffic.npu);
}

void cut_receiving_short(Draft& draft, Picker setting, Moves moves) {
  const std::string channel = draft.name("log");
  const unsigned how = setting.below(5);
  Lines& host = draft.actor("host");
  Lines& npu = draft.actor("npu", "side: DEVICE");
  host.add("tdt_listen {{ channel: \"{}\"{} }}", channel,
           how == 0 ? "" : " capacity: 2 ignore_failed_calls: true");
  if (how == 0) {
    // The receiver is held past the end of the drain, with the first output in its hands.
    const std::size_t count = moves.size() + 1;
    npu.add("tdt_emit {{ channel: \"{}\" tensor {{ text: \"x\" }} }} repeat: {}", channel, count);
    draft.fault("host", R"(at: "queue.receive" nth: 1 stall_ms: 5000)");
    host.add("join: \"{}\"", draft.name("npu"));
    host.add(
        "tdt_stop {{ channel: \"{}\" drain_ms: 100 delivered: 0 dropped: 1 entries_lost: {} }}",
        channel, count - 1);
    host.add("tdt_expect_problem {{ channel: \"{}\" contains: \"after the drain\" }}", channel);
    host.add("tdt_expect_problem {{ channel: \"{}\" contains: \"left in the queue\" }}", channel);
    return draft.checks.add("finding {{ contains: \"emitted to queue \\\"{}\" }}", channel);
  }
  if (how == 4) {
    // The stop begins between two slices, and has to wait for the rest.
    npu.add("tdt_emit {{ channel: \"{}\" name: \"slow\" slice_bytes: {} {} }}", channel,
            kSliceBytes, sliced_tensor(3, 0));
    draft.fault("npu", R"(call: "halQueueEnQueueBuff" nth: 2 stall_ms: 3000)");
    host.add("sleep_ms: 1000");
    host.add("tdt_stop {{ channel: \"{}\" delivered: 1 dropped: 0 }}", channel);
    return host.add("tdt_expect {{ channel: \"{}\" name: \"slow\" }}", channel);
  }
  // The sender is left with half an output, and must not wait for ever.
  npu.add("tdt_emit {{ channel: \"{}\" name: \"cut\" slice_bytes: {} {} }} {}", channel,
          kSliceBytes, sliced_tensor(8, 0),
          how == 1 ? R"(expect_error { contains: "halQueue" })" : "may_fail: true");
  const std::array kEffects = {"", R"(signal: "SIGKILL")", "lose: QUEUE", "lose: DEVICE"};
  draft.fault("host", fmt::format("at: \"queue.receive\" nth: {} {}", 2 + (moves.size() % 3),
                                  kEffects.at(how)));
  host.add("join: \"{}\"", draft.name("npu"));
  if (how == 1) return;
  host.add("tdt_stop {{ channel: \"{}\" delivered: 0 dropped: 1 }}", channel);
  host.add("tdt_expect_problem {{ channel: \"{}\" contains: \"unfinished at the stop\" }}",
           channel);
}

void write_outputs_to_files(Draft& draft, Picker setting, Moves moves) {
  const std::string folder = draft.name("tensors");
  const bool prints = setting.one_in(5);
  const bool skips_step = setting.one_in(3);
  const unsigned rank = setting.below(3);
  Lines& host = draft.actor("host");
  Lines& npu = draft.actor("npu", device_actor(draft, setting.one_in(2)));
  const auto emit = [&](const std::string& name, const std::string& items) {
    npu.add("tdt_emit {{ channel: \"out\" name: \"{}\" {} }}", name, items);
  };
  host.add("tdt_listen {{ channel: \"out\" capacity: {} {} }}", setting.among({128, 2}),
           prints ? fmt::format("print_text: \"{}\"", folder)
                  : fmt::format("dump {{ folder: \"{}\" rank: {} steps: \"{}\" }}", folder, rank,
                                skips_step ? "0|2-99" : ""));
  std::string printed;
  unsigned step = 0;
  unsigned files = 0;
  unsigned attempts = 0;
  for (const Choices& move : moves) {
    Picker pick(move);
    const unsigned kind = pick.below(8);
    const Sample sample = any_tensor(pick);
    const std::string tensor = fmt::format("tensor {{ {} }}", sample.text);
    if (prints) {
      emit("", fmt::format("slice_bytes: {} tensor {{ text: \"line {}\" }} tensor {{ text: \"\" }}",
                           kind, ++attempts));
      printed += fmt::format("line {}\\n\\n", attempts);
    } else if (kind == 7 || kind == 6) {
      emit("<tensordump-update-step>", "tensor { dtype: BOOL values: 1 }");
      ++step;
    } else if (kind == 5) {
      emit(pick.among({"../out", "/out", "a/../../out"}), tensor);
      host.add("tdt_expect_problem {{ channel: \"out\" contains: \"must stay inside\" }}");
    } else {
      const auto [name, stem] = pick.among<std::pair<std::string, std::string>>(
          {{"x", "x"},
           {"x.npy", "x"},
           {"{step}/{rank}_x", fmt::format("step{}/rank{}_x", step, rank)},
           {"{step}{step}", fmt::format("step{0}step{0}", step)}});
      emit(name, kind == 3 ? fmt::format("{0} {0}", tensor) : tensor);
      for (unsigned item = 0; item < (kind == 3 ? 2U : 1U) && (!skips_step || step != 1); ++item) {
        ++attempts;
        if (kind == 4) {
          draft.fault("host",
                      fmt::format("at: \"file.write\" nth: {} file_error: \"ENOSPC\"", attempts));
          host.add("tdt_expect_problem {{ channel: \"out\" contains: \"No space\" }}");
        } else {
          draft.checks.add("npy_file {{ path: \"{}/{}_{}_{}.npy\" {} }}", folder, stem, sample.type,
                           files++, tensor);
        }
      }
    }
  }
  if (prints)
    return draft.checks.add("text_file {{ path: \"{}\" text {{ equals: \"{}\" }} }}", folder,
                            printed);
  draft.checks.add("files {{ path: \"{}\" count: {} }}", folder, files);
}

}  // namespace npurig::search
