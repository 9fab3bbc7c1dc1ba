// Scenarios that dump tensors, and read them back from the files and through the debugger.
#include "scenarios/search/draft.h"

namespace npurig::search {
namespace {

class FunctionDumps {
 public:
  FunctionDumps(Draft& draft, bool on_device)
      : draft_(draft),
        udf_(draft.actor("udf", on_device ? "side: DEVICE" : "")),
        folder_(draft.name("dump")),
        on_device_(on_device) {}

  void move(Picker pick) {
    const unsigned trouble = pick.below(on_device_ ? 12 : 4);
    const std::string id = fmt::format("op{}x", ++ops_);
    const auto [op, stem] = pick.among<std::pair<std::string, std::string>>(
        {{id, id},
         {id + ".b", id + "_b"},
         {"../" + id, "___" + id},
         {"a " + id, "a_" + id},
         {fmt::format("{:n<250}", id), fmt::format("{:n<250}", id)}});
    const unsigned step = pick.below(3);
    const std::string input =
        pick.one_in(2) ? fmt::format("input {{ {} }} ", any_tensor(pick).text) : "";
    const std::string output = any_tensor(pick).text;
    const std::string tensors = fmt::format("{}output {{ {} }}", input, output);
    const std::string place = fmt::format("{}/{}/{}/0/{}", folder_, draft_.device, stem, step);
    const std::string dump = fmt::format("udf_dump {{ op: \"{}\" step: {} folder: \"{}\" {} }}", op,
                                         step, folder_, tensors);
    // A name that is too long is replaced, and mapping.csv then lies beside the file.
    const bool is_long = op.size() > 200;
    const auto expect_files = [&](unsigned count) {
      draft_.checks.add("files {{ path: \"{}\" count: {} }}", place,
                        count + (is_long && count != 0 ? 1 : 0));
    };
    if (trouble == 2 || trouble == 6) {
      // In the second case the scheduler has not begun the later one when its sender gives up.
      if (trouble == 6)
        draft_.faults.add("at: \"dump.file\" about: \"{}\" nth: 1 stall_ms: 7200001",
                          place.substr(0, 100));
      udf_waits_ |= trouble == 6;
      udf_.add("{} repeat: 2{}", dump,
               trouble == 6 ? " expect_error { code: DRV_ERROR_WAIT_TIMEOUT }" : "");
      events_ += 2;
      return expect_files(2);
    }
    ++events_;
    const std::string error = add_trouble(trouble, stem.substr(0, 100));
    udf_.add("{}{}", dump, error.empty() ? "" : fmt::format(" expect_error {{ {} }}", error));
    if (trouble == 10)
      return draft_.checks.add("files {{ path: \"{}/odd name\" count: 1 }}", place);
    const bool is_written = trouble != 3 && trouble != 8 && trouble != 9;
    expect_files(is_written ? 1 : 0);
    if (!is_written) return;
    if (!is_long)
      draft_.checks.add("dump_file {{ path: \"{}/{}.*\" op: \"{}\" {} }}", place, stem, op,
                        tensors);
    draft_.checks.add(
        "dumped_tensor {{ path: \"{}\" op: \"{}\" step: {} rank: {} tensor {{ {} }} }}", folder_,
        op, step, draft_.device, output);
  }

  void finish() {
    if (udf_waits_) udf_.add("sleep_ms: 100");
  }

 private:
  // Gives the fields of the error that the step must then report.
  std::string add_trouble(unsigned trouble, const std::string& stem) {
    const std::string about = fmt::format("about: \"{}/{}/{}\"", folder_, draft_.device, stem);
    if (trouble == 3) {
      draft_.faults.add("at: \"file.write\" {} file_error: \"ENOSPC\"", about);
      if (!on_device_) return R"(contains: "No space")";
      draft_.checks.add("finding {{ contains: \"dump refused\" any_count: true }}");
      return R"(contains: "answered")";
    }
    // The first event starts the scheduler's dump thread.
    if (trouble == 8)
      draft_.fault(
          "udf",
          fmt::format("call: \"halEschedSubmitEventSync\" nth: {} fail: DRV_ERROR_QUEUE_FULL",
                      events_ + 1));
    if (trouble == 8) return "code: DRV_ERROR_QUEUE_FULL";
    if (trouble == 7) draft_.faults.add("at: \"dump.file\" {} stall_ms: 5000", about);
    if (trouble == 9) draft_.faults.add("at: \"dump.file\" {} drop: true", about);
    if (trouble == 10) draft_.faults.add("at: \"dump.file\" {} rename: \"odd name\"", about);
    if (trouble != 11) return "";
    // The scheduler is still at work on the tensors when the sender's hour is up.
    draft_.faults.add("at: \"dump.file\" {} stall_ms: 3600001", about);
    udf_waits_ = true;
    return "code: DRV_ERROR_WAIT_TIMEOUT";
  }

  Draft& draft_;
  Lines& udf_;
  std::string folder_;
  bool on_device_;
  unsigned ops_ = 0;
  unsigned events_ = 0;
  bool udf_waits_ = false;
};

}  // namespace

void dump_functions(Draft& draft, Picker setting, Moves moves) {
  FunctionDumps dumps(draft, setting.below(3) != 0);
  for (const Choices& move : moves) dumps.move(Picker(move));
  dumps.finish();
}

void dump_ops(Draft& draft, Picker setting, Moves moves) {
  const std::string folder = draft.name("ops");
  const unsigned steps = 1 + setting.below(2);
  const bool has_callback = setting.one_in(3);
  Lines& model = draft.model("net");
  Lines& host = draft.actor("host");
  std::string first_bad;
  unsigned ops = 0;
  for (const Choices& move : moves.first(std::min<std::size_t>(moves.size(), 4))) {
    Picker pick(move);
    const std::string op = fmt::format("block/op_{}", ++ops);
    const unsigned kind = pick.below(5);
    if (kind >= 3) {
      // The first of these makes a NaN, and the second only passes one on.
      model.add(
          "type: \"Div\" name: \"{}\" input {{ dtype: FLOAT16 values: {} }} output {{ dtype: "
          "FLOAT16 values: [1, nan] }}",
          op, kind == 3 ? "0" : "inf");
      if (kind == 3 && (first_bad.empty() || first_bad.ends_with("true")))
        first_bad = fmt::format("op: \"{}\" step: 0 is_input: false", op);
      if (first_bad.empty()) first_bad = fmt::format("op: \"{}\" step: 0 is_input: true", op);
      continue;
    }
    const std::string tensor =
        fmt::format("dtype: {} shape: [{}, {}, 2, {}] random_seed: {}",
                    pick.among({"FLOAT16", "FLOAT32", "INT8"}), pick.among({1, 17}),
                    pick.among({3, 16, 33}), pick.among({1, 5}), ops);
    model.add("type: \"Conv2D\" name: \"{}\" format: \"{}\" output {{ {} }}", op,
              std::array{"NCHW", "NC1HWC0", "FRACTAL_NZ"}.at(kind), tensor);
    draft.checks.add(
        "dumped_tensor {{ path: \"{0}\" op: \"{1}\" step: {2} rank: {3} graph: {3} tensor {{ {4} "
        "}} }}",
        folder, op, steps - 1, draft.device, tensor);
  }
  if (has_callback) {
    host.add("on_callback {{ kind: DUMP call {{ function: \"aclrtGetDeviceCount\" }} }}");
    draft.fault("",
                fmt::format("at: \"dump.file\" split_bytes: {}", setting.among({100'000, 500})));
  }
  host.add(
      R"(set_dump: '{{"dump": {{"dump_path": "{}", "dump_mode": "all", "dump_list": [{{"model_name": "{}"}}]}}}}')",
      folder, draft.name("net"));
  host.add("run_model {{ model: \"{}\" steps: {} }}", draft.name("net"), steps);
  draft.checks.add("files {{ path: \"{}\" count: {} }}", folder, ops * steps);
  draft.checks.add("watch {{ path: \"{}\" first: true{} }}", folder,
                   first_bad.empty() ? "" : fmt::format(" hit {{ {} }}", first_bad));
}

}  // namespace npurig::search
