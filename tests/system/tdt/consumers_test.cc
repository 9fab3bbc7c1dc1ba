#include "system/tdt/consumers.h"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include "proto/print.pb.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"
#include "tests/system/tdt/outputs.h"

namespace npurig::test {
namespace {

using tdt::SummaryKind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Return;

Tensor pair() { return tensor_of<std::int32_t>(DataType::kInt32, {2}, {1, 2}); }

// While it lives, a write past `size` bytes fails, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t size) : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{.rlim_cur = size, .rlim_max = old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

TEST(TensorDump, WritesEachTensorToAReadOnlyFile) {
  const ScratchFolder folder;
  const tdt::Consumer dump = tdt::dump_to_npy(folder.open());
  must(dump(output_of("net/x.npy", pair(),
                      tensor_of<std::uint16_t>(DataType::kBfloat16, {1}, {0x3fc0}))));
  ASSERT_THAT(folder.files(), ElementsAre("net/x_bfloat16_1.npy", "net/x_int32_0.npy"));

  const auto stored = [&](auto name) { return must(parse_npy(bytes_of(folder.read(name)))); };
  const Tensor widened = tensor_of<float>(DataType::kFloat32, {1}, {1.5});
  EXPECT_EQ(first_difference(pair().view(), stored("net/x_int32_0.npy").view()), std::nullopt);
  EXPECT_EQ(first_difference(widened.view(), stored("net/x_bfloat16_1.npy").view()), std::nullopt);
  EXPECT_EQ(std::filesystem::status(folder.path("net/x_int32_0.npy")).permissions(),
            std::filesystem::perms::owner_read);
}

TEST(TensorDump, FillsInAndFiltersSteps) {
  const ScratchFolder folder;
  const tdt::Consumer dump =
      tdt::dump_to_npy(folder.open(), {.rank = 3, .steps = must(StepList::parse("0|2"))});
  for (int step = 0; step < 4; ++step) {
    must(dump(output_of("{rank}/{step}/x_{step}", pair())));
    must(dump(output_of(std::string(tdt::kNextStepName), text_item("anything"))));
  }
  EXPECT_THAT(folder.files(),
              ElementsAre("rank3/step0/x_step0_int32_0.npy", "rank3/step2/x_step2_int32_1.npy"));
}

TEST(TensorDump, NeverReplacesAFile) {
  const ScratchFolder folder;
  folder.write("x_int32_0.npy", "old");
  must(tdt::dump_to_npy(folder.open())(output_of("x", pair())));
  EXPECT_THAT(folder.files(), ElementsAre("x_int32_0.npy", "x_int32_1.npy"));
  EXPECT_EQ(folder.read("x_int32_0.npy"), "old");
}

TEST(TensorDump, LeavesNoPartOfAFileThatCouldNotBeWritten) {
  const ScratchFolder folder;
  const tdt::Consumer dump = tdt::dump_to_npy(folder.open());
  const std::string error = [&] {
    const FileSizeLimit limit(10);
    return error_of(dump(output_of("x", pair())));
  }();
  EXPECT_THAT(error, HasSubstr("cannot write"));
  EXPECT_THAT(folder.files(), IsEmpty());
}

TEST(TensorDump, Defect01StringRefusesTheWholeOutput) {
  const ScratchFolder folder;
  EXPECT_THAT(error_of(tdt::dump_to_npy(folder.open())(output_of("x", pair(), text_item("s")))),
              HasSubstr("holds a string"));
  EXPECT_THAT(folder.files(), IsEmpty());
}

TEST(TensorDump, Defect15NameCannotLeadOutOfTheFolder) {
  const ScratchFolder scratch;
  const tdt::Consumer dump = tdt::dump_to_npy(must(scratch.open().subfolder("dump")));
  std::filesystem::create_directory_symlink(scratch.path(), scratch.path("dump/link"));
  const Lines before = scratch.files();
  const auto error_for = [&](const std::string& name) {
    return error_of(dump(output_of(name, pair())));
  };
  EXPECT_THAT(error_for(""), HasSubstr("no name"));
  EXPECT_THAT(error_for("../x"), HasSubstr("must stay inside"));
  EXPECT_THAT(error_for("a/../../x"), HasSubstr("must stay inside"));
  EXPECT_THAT(error_for(scratch.path("x")), HasSubstr("is absolute"));
  EXPECT_THAT(error_for("link/x"), HasSubstr("symbolic link"));
  EXPECT_EQ(scratch.files(), before);
}

TEST(PrintStream, WritesAnItemALineAndFlushesEachOutput) {
  struct Buffer : std::stringbuf {
    Lines flushed;
    int sync() override {
      flushed.push_back(str());
      return 0;
    }
  } buffer;
  std::ostream stream(&buffer);
  must(tdt::print_to_stream(stream)(output_of("", text_item("x:"), pair())));
  EXPECT_THAT(buffer.flushed, ElementsAre("x:\nTensor(shape=[2], dtype=Int32, value=[1 2])\n"));
}

TEST(PrintStream, ReportsAFailedStreamAndTriesItAgain) {
  std::ostringstream stream;
  const tdt::Consumer print = tdt::print_to_stream(stream);
  stream.setstate(std::ios::badbit);
  EXPECT_THAT(error_of(print(output_of("", text_item("lost")))), HasSubstr("cannot write"));
  must(print(output_of("", text_item("next"))));
  EXPECT_EQ(stream.str(), "next\n");
}

TEST(PrintFile, Defect17HoldsWhatProtobufWouldWriteAfterEachOutput) {
  const ScratchFolder folder;
  folder.write("print.pb", "from an earlier run");
  const tdt::Consumer print = must(tdt::print_to_file(folder.open(), "print.pb"));
  EXPECT_EQ(folder.read("print.pb"), "");

  print_file::Print expected;
  // The sizes lie around the points where a length takes one more byte.
  for (const std::int64_t size : {0, 1, 110, 127, 128, 16'383, 16'384}) {
    const std::string text(size, 'x');
    Tensor tensor = random_tensor(DataType::kUint8, {1, size});
    expected.add_value()->set_desc(text);
    print_file::TensorProto& proto = *expected.add_value()->mutable_tensor();
    proto.add_dims(1);
    proto.add_dims(size);
    proto.set_tensor_type("UInt8");
    proto.set_tensor_content(std::string(text_of(tensor.data.view())));
    must(print(output_of("", text_item(text), std::move(tensor))));
    ASSERT_TRUE(folder.read("print.pb") == expected.SerializeAsString()) << "at size " << size;
  }
}

TEST(PrintFile, Defect17FileThatCannotBeOpenedIsAnError) {
  const ScratchFolder folder;
  folder.write("taken/by_a_folder", "");
  EXPECT_THAT(error_of(tdt::print_to_file(folder.open(), "taken")), HasSubstr("cannot create"));
}

TEST(PrintFile, OutputThatIsRefusedLeavesTheFileReadable) {
  const ScratchFolder folder;
  const tdt::Consumer print = must(tdt::print_to_file(folder.open(), "print.pb"));
  must(print(output_of("", text_item("first"))));
  const std::string error = [&] {
    const FileSizeLimit limit(100);
    return error_of(print(output_of("", text_item(std::string(200, 'x')))));
  }();
  EXPECT_THAT(error, HasSubstr("cannot write the print file"));
  // Its pages are never touched, so it takes no memory.
  Tensor huge{.type = DataType::kString, .data = Bytes(std::size_t{2} << 30)};
  EXPECT_THAT(error_of(print(output_of("", std::move(huge)))), HasSubstr("protobuf's limit"));
  must(print(output_of("", text_item("second"))));

  print_file::Print parsed;
  ASSERT_TRUE(parsed.ParseFromString(folder.read("print.pb")));
  ASSERT_EQ(parsed.value_size(), 2);
  EXPECT_EQ(parsed.value(1).desc(), "second");
}

TEST(Summary, EachKindHasItsChannelAndTag) {
  Lines seen;
  for (const SummaryKind kind :
       {SummaryKind::kTensor, SummaryKind::kImage, SummaryKind::kScalar, SummaryKind::kHistogram}) {
    const std::string_view channel = tdt::summary_channel(kind);
    EXPECT_EQ(tdt::summary_kind_of(channel), kind);
    must(tdt::summarize(kind, [&](const std::string& tag, Tensor tensor) -> Result<> {
      EXPECT_EQ(first_difference(pair().view(), tensor.view()), std::nullopt);
      seen.push_back(fmt::format("{} {}", channel, tag));
      return {};
    })(output_of("x", pair())));
  }
  EXPECT_THAT(seen,
              ElementsAre("ms_tensor_summary x[:Tensor]", "ms_image_summary x[:Image]",
                          "ms_scalar_summary x[:Scalar]", "ms_histogram_summary x[:Histogram]"));
  EXPECT_EQ(tdt::summary_kind_of(tdt::kPrintChannel), std::nullopt);
}

TEST(Summary, RefusedTensorIsAnErrorAndTheOthersStillArrive) {
  testing::MockFunction<Result<>(std::string, Tensor)> callback;
  EXPECT_CALL(callback, Call).WillOnce(Return(fail("no"))).WillOnce(Return(Result<>()));
  const tdt::Consumer summary = tdt::summarize(SummaryKind::kScalar, callback.AsStdFunction());
  EXPECT_EQ(error_of(summary(output_of("x", pair(), pair()))), "no");
}

TEST(Summary, Defect01StringRefusesTheWholeOutput) {
  testing::MockFunction<Result<>(std::string, Tensor)> callback;
  EXPECT_CALL(callback, Call).Times(0);
  const tdt::Consumer summary = tdt::summarize(SummaryKind::kScalar, callback.AsStdFunction());
  EXPECT_THAT(error_of(summary(output_of("x", pair(), text_item("s")))), HasSubstr("a string"));
}

TEST(Report, CallsBackOnceForAnOutput) {
  testing::MockFunction<Result<>()> callback;
  EXPECT_CALL(callback, Call).WillOnce(Return(fail("not now")));
  EXPECT_EQ(error_of(tdt::report(callback.AsStdFunction())(output_of("", pair(), text_item("s")))),
            "not now");
}

}  // namespace
}  // namespace npurig::test
