#include "system/tensor/npy.h"

#include <array>
#include <cmath>

#include "system/tensor/elements.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using enum DataType;
using namespace std::string_literals;
using testing::HasSubstr;

Result<std::string> written(const TensorView& tensor) {
  const ScratchFolder scratch;
  NewFile file = must(scratch.open().new_file("t.npy"));
  NPURIG_TRY(write_npy(tensor, file));
  must(file.commit());
  return scratch.read("t.npy");
}

std::string npy_file(std::string_view header, std::string_view data = "", char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', length, header, data);
}

std::string header_of(std::string_view descr, std::string_view shape, bool fortran = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }} \n", descr,
                     fortran ? "True" : "False", shape);
}

std::string elements_of(const std::string& file) {
  return std::string(text_of(must(parse_npy(bytes_of(file))).data.view()));
}

std::string refusal_of(const std::string& file) { return error_of(parse_npy(bytes_of(file))); }

TEST(WriteNpy, WritesAnAlignedHeaderAndTheBytes) {
  const Shape shape = {2, 3};
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,3,)}";
  EXPECT_EQ(must(written({kInt16, shape, bytes_of("abcdefghijkl")})),
            fmt::format("{}{:117}\nabcdefghijkl", "\x93NUMPY\1\0\x76\0"s, header));
  EXPECT_THAT(must(written({kBool, {}, bytes_of("\1")})),
              HasSubstr("{'descr': '|b1', 'fortran_order': False, 'shape': ()}"));
  EXPECT_EQ(error_of(written({kInt16, shape, bytes_of("abc")})),
            "int16[2, 3] needs 12 bytes, but has 3");
}

TEST(WriteNpy, UsesVersionTwoOnlyForALongHeader) {
  for (const auto& [rank, version] : {std::pair(32'700, 1), std::pair(32'800, 2)}) {
    const Shape shape(rank, 1);
    const std::string file = must(written({kUint8, shape, bytes_of("x")}));
    EXPECT_EQ(file[6], version);
    EXPECT_EQ(file.size() % 64, 1);
    EXPECT_EQ(must(parse_npy(bytes_of(file))).shape, shape);
  }
}

TEST(WriteNpy, WidensEveryCodeWithoutLoss) {
  for (const DataType type :
       {kBfloat16, kComplex32, kFloat8E5m2, kFloat8E4m3fn, kFloat8E8m0, kHifloat8}) {
    SCOPED_TRACE(info(type).name);
    constexpr std::size_t kNumbers = 70'000;  // More than two blocks.
    const std::size_t width = number_bytes(type);
    Bytes data(kNumbers * width);
    for (std::size_t i = 0; i < kNumbers; ++i) {
      copy_bytes(object_bytes(i + (i / 1000)).first(width), data.data() + (i * width));
    }
    const Shape shape = {static_cast<std::int64_t>(data.size() * 8 / info(type).bits)};
    const Tensor wide = must(parse_npy(bytes_of(must(written({type, shape, data.view()})))));
    ASSERT_EQ(wide.type, type == kComplex32 ? kComplex64 : kFloat32);
    ASSERT_EQ(wide.shape, shape);
    for (std::size_t i = 0; i < kNumbers; ++i) {
      const double before = load_number(type, data.data() + (i * width));
      const double after = load<float>(wide.data.data() + (i * sizeof(float)));
      ASSERT_TRUE(std::isnan(before) ? std::isnan(after) : before == after) << i;
    }
  }
}

TEST(AsStoredInNpy, GivesOpaqueAndQuantisedTypesAPlainOne) {
  const Shape shape = {2, 2};
  const auto stored_as = [&](DataType type, std::string_view data) {
    const Tensor stored = as_stored_in_npy({type, shape, bytes_of(data)});
    EXPECT_EQ(text_of(stored.data.view()), data);
    return describe(stored.type, stored.shape);
  };
  EXPECT_EQ(stored_as(kInt4, "ab"), "uint8[2]");
  EXPECT_EQ(stored_as(kString, "hello"), "uint8[5]");
  EXPECT_EQ(stored_as(kQint8, "abcd"), "int8[2, 2]");
  EXPECT_EQ(stored_as(kFloat16, "abcdefgh"), "float16[2, 2]");
}

TEST(Npy, ReadsBackWhatItWroteAndNoPartOfIt) {
  check_property([](std::uint64_t seed) {
    const auto rank = *rc::gen::inRange<std::size_t>(0, 5);
    const auto shape = *rc::gen::container<Shape>(rank, rc::gen::inRange<std::int64_t>(0, 6));
    const DataType type = data_types()[seed % data_types().size()].type;
    Bytes data(byte_size(type, shape).value_or(3));
    fill_random(type, seed, data.span());
    const TensorView tensor{type, shape, data.view()};
    const std::string file = must(written(tensor));
    RC_ASSERT(
        !first_difference(as_stored_in_npy(tensor).view(), must(parse_npy(bytes_of(file))).view()));
    RC_ASSERT(!parse_npy(bytes_of(file).first(seed % file.size())));
  });
}

TEST(ParseNpy, TakesEveryVersionAndSpelling) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(elements_of(npy_file(header_of("|u1", "(2,)"), "ab", version)), "ab");
  }
  EXPECT_EQ(
      elements_of(npy_file(R"({"shape":( 1L , 2L ),"fortran_order":False,"descr":"i1"})", "ab")),
      "ab");
}

TEST(ParseNpy, TurnsBigEndianAndFortranOrderAround) {
  EXPECT_EQ(elements_of(npy_file(header_of(">i2", "(2,)"), "abcd")), "badc");
  EXPECT_EQ(elements_of(npy_file(header_of(">c8", "()"), "abcdefgh")), "dcbahgfe");
  EXPECT_EQ(elements_of(npy_file(header_of("|u1", "(2, 1, 3, 2)", true), "abcdefghijkl")),
            "agciekbhdjfl");
  EXPECT_EQ(elements_of(npy_file(header_of(">u2", "(2, 2)", true), "aAbBcCdD")), "AaCcBbDd");
  EXPECT_EQ(elements_of(npy_file(header_of("<f4", "(0, 9223372036854775807)", true))), "");
}

TEST(ParseNpy, NamesWhatIsWrong) {
  const std::string good = npy_file(header_of("<f4", "(1,)"), "abcd");
  EXPECT_THAT(refusal_of("PK\3\4"), HasSubstr("not a .npy file"));
  EXPECT_THAT(refusal_of(npy_file("{}", "", 4)), HasSubstr("the version is 4.0"));
  EXPECT_THAT(refusal_of(good.substr(0, 20)), HasSubstr("but the file has only 10 more"));
  EXPECT_EQ(refusal_of(good + "e"), "float32[1] needs 4 bytes, but has 5");
  EXPECT_EQ(refusal_of(npy_file(header_of("<f4", "(1000000000000,)"), "abcd")),
            "float32[1000000000000] needs 4000000000000 bytes, but has 4");
  EXPECT_THAT(refusal_of(npy_file(header_of("<f4", "(4294967296, 4294967296)"))),
              HasSubstr("too many elements"));
  EXPECT_THAT(refusal_of(npy_file(header_of("<f4", "(-1,)"))),
              HasSubstr("byte 51 of the header: expected a dimension"));
  EXPECT_EQ(refusal_of(npy_file(header_of("|O", "()"))),
            R"(the element type "|O" is not supported)");
  EXPECT_THAT(refusal_of(npy_file("{'descr': [('a', '<f4')]}")), HasSubstr("records"));
  EXPECT_THAT(refusal_of(npy_file("{'descr': '<f4', 'shape': ()}")), HasSubstr("fortran_order"));
  EXPECT_THAT(refusal_of(npy_file("{'shape': (), 'shape': ()}")), HasSubstr("repeated key"));
  EXPECT_THAT(refusal_of(npy_file(header_of("<f4", "()") + "x")), HasSubstr("nothing more"));
}

}  // namespace
}  // namespace npurig::test
