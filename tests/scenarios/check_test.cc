// `npurig check`: mistakes in scenario files, and files as people really save them.
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

using testing::HasSubstr;

std::string complaint_about(std::string_view text) {
  const ScratchFolder scratch;
  const std::string path = scratch.write("s.txtpb", text);
  const Outcome outcome = npurig({"check", path});
  EXPECT_EQ(outcome.status, 2) << text;
  return outcome.err.substr(std::min(path.size(), outcome.err.size()));
}

std::string device_step(std::string_view step) {
  return fmt::format("actor {{ name: 'a' side: DEVICE\nstep {{ {} }} }}", step);
}

std::string emit(std::string_view tensor) {
  return device_step(fmt::format("tdt_emit {{ channel: 'c' tensor {{ {} }} }}", tensor));
}

TEST(Check, NamesThePlaceTheCauseAndTheNearestName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name: 'x'\n  acter { }", R"(:2:3: Scenario has no field "acter"; did you mean "actor"?)"},
      {"actor {\n\tname: '名字' sied: HOST }",
       R"(:2:13: Actor has no field "sied"; did you mean "side"?)"},
      {emit("dtype: float32"), R"(:2:48: "float32" is no value of dtype; did you mean "FLOAT32"?)"},
      {"fault { call: 'acltdtRecieveTensor' fail: 7 }",
       R"(:1:9: the emulator has no function "acltdtRecieveTensor"; did you mean "acltdtReceiveTensor"?)"},
      {"fault { call: 'aclInit' fail: DRV_ERROR_INNER }", R"(did you mean "DRV_ERROR_INNER_ERR"?)"},
      {"fault { call: 'aclInit' nth: 0 fail: 7 }", ":1:25: nth counts from 1"},
      {"fault { call: 'aclInit' fail: 0 }", "0 is success"},
      {"fault { call: 'aclInit' }", "needs an effect: fail, stall_ms"},
      {"fault { call: 'acltdtGetDatasetSize' fail: 1 }", "has no way to report a failure"},
      {"actor { name: 'a'", "is a closing } missing?"},
      {"// hello", ":1:1: a comment starts with #"},
      {"name = 'x'", ":1:6: write a colon"},
      {"name：'x'", ":1:5: ： may stand only inside"},
      {"name: “x”", ":1:7: “ may stand only inside"},
      {"name:\xC2\xA0'x'", ":1:6: this is a non-breaking"},
      {"\u200Bname: 'x'", ":1:1: the invisible character U+200B"},
      {"name: 'D:\\损失'", "a backslash in quotes starts an escape"},
      {"name: x", ":1:7: text must be in double quotes"},
      {"name: '\xC3\xFB\xD7\xD6'", ":1:1: this text is not UTF-8"},
      {std::string("\xFF\xFEn\0a\0", 6), "UTF-16"},
      {"name: 'x' name: 'y'", ":1:11: name is given twice"},
      {"device { count: 65 }", ":1:10: count must be from 1 to 64, not 65"},
      {"actor { name: 'a' } actor { name: 'a' }", R"(two actors are named "a")"},
      {"actor { name: 'a' device: 1 }", "device must be from 0 to 0"},
      {device_step(""), ":2:1: the step does nothing"},
      {device_step("mark: 'a' sleep_ms: 1"), "sleep_ms cannot share a block with mark"},
      {device_step("mark: 'ready' } step { wait_for: 'raedy'"), R"(did you mean "ready"?)"},
      {device_step("tdt_listen { channel: 'c' }"),
       ":2:8: this step needs an actor with side: HOST"},
      {device_step("tdt_expect { channel: 'c' }"), R"(no earlier tdt_listen on "c")"},
      {emit("values: 1"), ":2:32: the tensor needs a dtype"},
      {emit("dtype: INT8 values: [1, 200]"), "value 2: "},
      {emit("dtype: INT64 values: 9007199254740993"), "use int_values"},
      {emit("dtype: INT8 shape: [3] values: [1, 2]"), "int8[3] has 3 elements, but 2 are given"},
      {emit("dtype: INT8 shape: [1000000, 1000000] random_seed: 1"), "the limit is 8 GiB"},
      {emit("dtype: INT8 values: 1 random_seed: 1"), "give only one of"},
      {emit("npy: '../secret.npy'"), "must stay inside its folder"},
      {device_step("udf_dump { op: 'o' folder: '/etc' output { text: '' } }"), "is absolute"},
      {"expect { }", "this block checks nothing"},
      {"expect { text_file { path: 'p' } }", "this checks nothing"},
      {"expect { files { path: 'p' } }", "give the count"},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_THAT(complaint_about(text), HasSubstr(expected));
}

TEST(Check, HowAFileWasSavedDoesNotChangeTheRun) {
  const ScratchFolder scratch;
  const std::string clean(text_of(
      must(read_file(source("scenarios/suite/tdt/sliced_through_full_queue.txtpb"), 1 << 20))
          .view()));
  const auto replaced = [&](char from, std::string_view to) {
    std::string text;
    for (const char c : clean) text += c == from ? std::string(to) : std::string(1, c);
    return text;
  };
  const auto digest = [&](const std::string& name, const std::string& text) {
    const Outcome outcome = npurig({"run", "--json", scratch.write(name, text)});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
    return outcome.out.substr(outcome.out.find("\"digest\""), 28);
  };
  const std::string expected = digest("clean.txtpb", clean);
  EXPECT_EQ(digest("windows.txtpb", "\xEF\xBB\xBF" + replaced('\n', "\r\n")), expected);
  EXPECT_EQ(digest("old mac.txtpb", replaced('\n', "\r")), expected);
  EXPECT_EQ(digest("目录 a/注释.txtpb", "# 中文\n# \xD6\xD0\n" + replaced('\n', "\t\n")), expected);
}

TEST(Layers, TheCheckFindsAnIncludeOrALinkThatGoesTheWrongWay) {
  const ScratchFolder tree;
  tree.write("system/base/a.cc", "#include \"system/tdt/receiver.h\"\n");
  tree.write("system/tdt/CMakeLists.txt", "add_library(npurig_tdt a.cc)");
  tree.write("emulator/lib/CMakeLists.txt", "target_link_libraries(core PRIVATE npurig_tdt)");
  const Outcome outcome = Command({"python3", source("ci/check_layers.py"), tree.path()}).finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("system/base may not use system/tdt/receiver.h"));
  EXPECT_THAT(outcome.err, HasSubstr("emulator/lib may not use npurig_tdt"));
}

TEST(Check, WhatCannotBeCarriedOutIsRefused) {
  const std::string host = "actor { name: 'h' step { mark: 'm' } } ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"env { name: 'LD_PRELOAD' value: 'x' }", "may not set \"LD_PRELOAD\""},
      {"actor { name: 'program' step { mark: 'm' } }", "is reserved"},
      {host + "actor { name: 'b' thread_of: 'g' }", "no earlier actor is named \"g\""},
      {host + "actor { name: 'b' fork_of: 'h' }", "no earlier actor has a fork step"},
      {"actor { name: 'h' launched: true }", "launched needs side: DEVICE"},
      {device_step("join: 'nobody'"), "no actor is named \"nobody\""},
      {device_step("tdt_emit { channel: 'c' }"), "nothing to emit"},
      {device_step("udf_dump { op: 'x' }"), "needs an input or output"},
      {device_step("file { path: 'x' }"), "give text, npy or remove"},
      {emit("dtype: INT8 shape: 2"), "the tensor needs values"},
      {emit("dtype: COMPLEX64 values: [1, 2, 3]"), "takes two values"},
      {emit("text: 'x' shape: 2"), "text has no shape"},
      {host + "fault { call: 'aclInit' actor: 'i' fail: 7 }", "no actor is named \"i\""},
      {"fault { call: 'aclInit' nth: 1 from: 2 fail: 7 }", "give nth, or else from"},
      {"fault { at: 'dump.file' rename: '../x' }", "without a folder"},
      {"fault { fail: 7 }", "a fault needs a call"},
      {"expect { watch { path: 'd' when: 'max_tg=1' } }", "did you mean \"max_gt\""},
      {"expect { watch { path: 'd' when: 'range:range_percentage_gt=1' } }", "needs range_start"},
      {"expect { watch { path: 'd' when: 'max_gt=nan' } }", "is NaN"},
      {"expect { watch { path: 'd' first: true node: 'x' } }", "neither when nor node"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(complaint_about(text), HasSubstr(cause));
}

}  // namespace
}  // namespace npurig::test
