#include "system/format/dump_file.h"

#include <filesystem>
#include <map>

#include "proto/dump_data.pb.h"
#include "system/tensor/elements.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using enum DataType;
using dump_file::DumpData;
using testing::HasSubstr;

std::string counted(std::string_view text) {
  const std::uint64_t length = text.size();
  return fmt::format("{}{}", text_of(object_bytes(length)), text);
}

// One int16[2] input.
DumpData small_header() {
  DumpData header;
  auto& input = *header.add_input();
  input.set_data_type(5);
  input.mutable_shape()->add_dim(2);
  input.set_size(4);
  input.set_address(0x1000);
  return header;
}

std::string request_refusal(const DumpData& header, std::string_view path = "a/b") {
  return error_of(
      dump::parse_request(bytes_of(counted(header.SerializeAsString()) + counted(path))));
}

std::string file_refusal(const DumpData& header, std::string_view data) {
  return error_of(dump::parse_file(bytes_of(counted(header.SerializeAsString()).append(data))));
}

// Does the scheduler's part.
std::string file_from(const std::string& buffer) {
  const dump::ParsedRequest request = must(dump::parse_request(bytes_of(buffer)));
  std::vector<ByteView> payloads;
  payloads.reserve(request.extents.size());
  for (const dump::Extent& extent : request.extents) {
    payloads.emplace_back(reinterpret_cast<const std::byte*>(extent.address), extent.size_bytes);
  }
  const ScratchFolder scratch;
  NewFile file = must(scratch.open().new_file(request.path));
  must(dump::write_file(request.header, payloads, file));
  must(file.commit());
  return scratch.read(request.path);
}

TEST(DumpRequest, HasTheVendorsLayoutAndFields) {
  const Shape shape = {2, 1};
  const std::vector<TensorView> outputs = {{}, {kBfloat16, shape, bytes_of("abcd")}};
  DumpData header;
  header.set_version("2.0");
  header.set_dump_time(17);
  header.set_op_name("a.b c");
  header.add_output();
  auto& output = *header.add_output();
  output.set_data_type(27);
  output.set_format(2);
  output.mutable_shape()->mutable_dim()->Add(shape.begin(), shape.end());
  output.set_size(4);
  output.set_address(reinterpret_cast<std::uintptr_t>(outputs[1].data.data()));
  EXPECT_EQ(must(dump::encode_request("a.b c", 17, {}, outputs, "x/y")),
            counted(header.SerializeAsString()) + counted("x/y"));
}

TEST(DumpRequest, IsNotMadeForABadTensorOrPath) {
  const std::vector<TensorView> tensors = {{}, {kFloat32, {}, bytes_of("abc")}};
  EXPECT_EQ(error_of(dump::encode_request("op", 1, {}, tensors, "x")),
            "output 1: float32[] needs 4 bytes, but has 3");
  EXPECT_EQ(error_of(dump::encode_request("op", 1, {}, {}, "")), "the path is empty");
}

TEST(DumpRequest, LengthsAreCheckedAgainstTheBuffer) {
  const std::string header = counted(small_header().SerializeAsString());
  const std::string good = header + counted("a/b");
  EXPECT_EQ(must(dump::parse_request(bytes_of(good + "spare"))).path, "a/b");
  for (std::size_t size = 0; size < good.size(); ++size) {
    EXPECT_THAT(error_of(dump::parse_request(Bytes(bytes_of(good).first(size)).view())),
                HasSubstr("it needs"));
  }
  for (const std::size_t offset : {std::size_t{0}, header.size()}) {
    std::string wrapping = good;
    store(&wrapping[offset], UINT64_MAX - 7);
    EXPECT_THAT(error_of(dump::parse_request(bytes_of(wrapping))),
                HasSubstr(offset == 0 ? "the header: it needs" : "the path: it needs"));
  }
}

TEST(DumpRequest, IsRefusedIfTheFileWouldNotMatchItsHeader) {
  DumpData header = small_header();
  header.add_output()->set_size(8);
  EXPECT_EQ(request_refusal(header), "output 0: it declares 8 bytes, but no address");
  header.mutable_output(0)->set_address(UINT64_MAX - 3);
  EXPECT_THAT(request_refusal(header), HasSubstr("would pass the end of memory"));
  header.mutable_output(0)->set_address(1);
  header.mutable_output(0)->set_size(UINT64_MAX - 1);
  EXPECT_THAT(request_refusal(header), HasSubstr("take the total past 2^64"));

  header = small_header();
  EXPECT_THAT(request_refusal(header, std::string_view("a\0b", 3)), HasSubstr("zero byte"));
  header.add_space()->set_size(1);
  EXPECT_EQ(request_refusal(header), "space 0: it declares 1 byte, but no address");
  EXPECT_THAT(request_refusal(DumpData()), HasSubstr("the header has 0 bytes"));
  EXPECT_EQ(error_of(dump::parse_request(bytes_of(counted("\xff") + counted("a")))),
            "the header is not a valid DumpData message");
}

TEST(DumpFile, IsNotWrittenWithOtherBytesThanDeclared) {
  const ScratchFolder scratch;
  NewFile file = must(scratch.open().new_file("f"));
  const std::vector<ByteView> payloads = {bytes_of("abc")};
  EXPECT_EQ(error_of(dump::write_file(small_header().SerializeAsString(), payloads, file)),
            "the header declares 4 bytes, but the payloads have 3");
}

TEST(DumpFile, HoldsWhatWasRequestedAndNoPartOfItParses) {
  check_property([](const std::string& name, std::uint64_t time_us, std::size_t cut) {
    std::vector<Tensor> tensors(*rc::gen::inRange(0, 6));
    std::vector<TensorView> views;
    for (Tensor& tensor : tensors) {
      if (*rc::gen::inRange(0, 4) != 3) {
        tensor.type = (*rc::gen::elementOf(data_types())).type;
        tensor.shape = *rc::gen::container<Shape>(*rc::gen::inRange(0, 4),
                                                  rc::gen::inRange<std::int64_t>(0, 5));
        tensor.data = Bytes(byte_size(tensor.type, tensor.shape).value_or(5));
        fill_random(tensor.type, views.size(), tensor.data.span());
      }
      views.push_back(tensor.view());
    }
    const std::span<const TensorView> all = views;
    const std::size_t inputs = cut % (all.size() + 1);
    const std::string content = file_from(
        must(dump::encode_request(name, time_us, all.first(inputs), all.subspan(inputs), "d/f")));
    const dump::ParsedFile file = must(dump::parse_file(bytes_of(content)));
    RC_ASSERT(file.op_name == name && file.time_us == time_us);
    RC_ASSERT(file.inputs.size() == inputs && file.outputs.size() == all.size() - inputs);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const dump::StoredTensor& stored = i < inputs ? file.inputs[i] : file.outputs[i - inputs];
      RC_ASSERT(!first_difference(all[i], stored.view()));
    }
    RC_ASSERT(!dump::parse_file(bytes_of(content).first(cut % content.size())));
  });
}

TEST(DumpFile, SkipsPaddingAndTrailingBytes) {
  DumpData header = small_header();
  header.mutable_input(0)->set_size(6);
  header.add_output()->set_size(2);
  const std::string content = counted(header.SerializeAsString()) + "abcd__ef__";
  const dump::ParsedFile file = must(dump::parse_file(bytes_of(content)));
  EXPECT_EQ(text_of(file.inputs.at(0).data), "abcd");
  EXPECT_EQ(text_of(file.outputs.at(0).data), "ef");
}

TEST(DumpFile, RefusalsNameThePart) {
  DumpData header = small_header();
  EXPECT_EQ(file_refusal(header, "abc"), "input 0: it needs 4 bytes, with only 3 left");
  header.add_buffer()->set_size(UINT64_MAX);
  EXPECT_THAT(file_refusal(header, "abcd"), HasSubstr("buffer 0: it needs"));
  header.mutable_input(0)->set_size(2);
  EXPECT_EQ(file_refusal(header, "abcd"), "input 0: int16[2] needs 4 bytes, but has 2");
  header.mutable_input(0)->mutable_shape()->add_dim(UINT64_MAX);
  EXPECT_EQ(file_refusal(header, "abcd"), "input 0: the shape [2, -1] has a negative dimension");
  header.mutable_input(0)->set_data_type(99);
  EXPECT_EQ(file_refusal(header, "abcd"), "input 0: the data type 99 is unknown");
  EXPECT_THAT(error_of(dump::parse_file(bytes_of("ZZZZ...."))), HasSubstr("nano"));
}

TEST(DumpFile, KeepsTheLayoutOfAnOpsTensors) {
  dump::Header header{.op_name = "conv",
                      .time_us = 9,
                      .inputs = {{}, {kInt8, Format::kFractalZ, {1, 2}, {3, 4}, 5, 2}}};
  const std::string content = counted(must(dump::encode_header(header))) + "ab";
  const dump::ParsedFile file = must(dump::parse_file(bytes_of(content)));
  EXPECT_TRUE(file.inputs.at(0).is_placeholder());
  const dump::StoredTensor& filter = file.inputs.at(1);
  EXPECT_EQ(
      std::tuple(format_name(filter.format), filter.shape, filter.original_shape, filter.groups),
      std::tuple("FRACTAL_Z", Shape{1, 2}, Shape{3, 4}, 5));
  header.inputs[1].size_bytes = 1;
  EXPECT_EQ(error_of(dump::encode_header(header)), "input 1: int8[1, 2] needs 2 bytes, but has 1");
}

TEST(DumpFile, AHugeHeaderIsNeitherWrittenNorParsed) {
  const std::string name(dump::kLargestHeaderBytes, 'x');
  EXPECT_THAT(error_of(dump::encode_header({.op_name = name})),
              HasSubstr("must have 1 to 2097152"));
  DumpData header;
  header.set_op_name(name);
  EXPECT_THAT(file_refusal(header, ""), HasSubstr("must have 1 to 2097152"));
}

std::string summary_of(const dump::ParsedFile& file) {
  std::string text;
  for (const auto& tensor : file.inputs) text += describe(tensor.type, tensor.shape) + " ";
  text += "->";
  for (const auto& tensor : file.outputs) text += " " + describe(tensor.type, tensor.shape);
  return text;
}

// The headers of these files were serialised with the vendor's schema.
TEST(DumpFile, ParsesTheSamples) {
  const std::string folder = test_data("dump/generated");
  if (folder.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  const std::map<std::string, std::string> expected = {
      {"udf_in", "float32[2, 3] int64[] ->"},
      {"udf_out2", "-> undefined[] undefined[] int32[4]"},
      {"udf_nullin", "undefined[] float16[3] ->"},
      {"udf_undef", "-> undefined[2, 3]"},
      {"Mix.dtypes.1.2",
       "int8[2, 2] uint8[2, 2] int16[2, 2] uint16[2, 2] uint32[2, 2] uint64[2, 2] -> float64[3] "
       "bool[4] complex64[2] complex128[2] uint1[16] float16[0, 4]"},
      {"Cast.bf16.2.2", "-> bfloat16[2, 4]"},
      {"Cast.fp8.3.2", "-> float8_e4m3fn[256] float8_e5m2[256] hifloat8[256]"},
      {"Quant.int4.4.2", "-> int4[8]"},
      {"Relu.nc1hwc0.5.2", "-> float16[2, 2, 3, 5, 16]"},
      {"MatMul.nz.6.2", "-> float16[2, 3, 2, 16, 16]"},
      {"MatMul.nz_int8.7.2", "-> int8[2, 1, 16, 32]"},
      {"Conv2D.fz.8.2", "float16[12, 2, 16, 16] ->"},
      {"Conv3D.ndc1hwc0.9.2", "-> float16[1, 2, 2, 3, 2, 16]"},
      {"Conv2D.hwcn.10.2", "float32[4, 5, 3, 2] -> float32[2, 4, 5, 3]"},
      {"Opdebug.Node_OpDebug.11.2", "-> uint8[2048]"},
      {"Opdebug.Node_OpDebug.12.2", "-> uint8[2048]"}};
  std::map<std::string, std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    SCOPED_TRACE(entry.path().string());
    const Bytes content = must(read_file(entry.path(), 1 << 20));
    const dump::ParsedFile file = must(dump::parse_file(content.view()));
    found[entry.path().stem()] = summary_of(file);
    EXPECT_EQ(entry.path().extension(), fmt::format(".{}", file.time_us));
    EXPECT_FALSE(dump::parse_file(content.view().first(content.size() - 1)));
    if (entry.path().stem() != "Cast.fp8.3.2") continue;
    for (const dump::StoredTensor& codes : file.outputs) {
      for (unsigned i = 0; i < 256; ++i) ASSERT_EQ(std::to_integer<unsigned>(codes.data[i]), i);
    }
  }
  EXPECT_THAT(found, testing::IsSupersetOf(expected));
}

}  // namespace
}  // namespace npurig::test
