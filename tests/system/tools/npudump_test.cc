// npudump as a user runs it.
#include <fcntl.h>
#include <sha2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <sstream>

#include "system/format/dump_file.h"
#include "system/format/dump_folder.h"
#include "system/format/dump_overflow.h"
#include "system/tensor/elements.h"
#include "system/tensor/layout.h"
#include "system/tensor/npy.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"
#include "tests/support/sanitizers.h"

namespace npurig::test {
namespace {

namespace fs = std::filesystem;
using enum DataType;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Outcome npudump(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built("bin/npudump"));
  return Command(arguments).finish();
}

// Runs a shell command in which "$0" is npudump.
Outcome in_shell(const std::string& line) {
  return Command({"sh", "-c", line, built("bin/npudump")}).finish();
}

std::string start_of_file(std::vector<dump::TensorEntry> outputs) {
  const std::string header = must(dump::encode_header(
      {.op_name = "a/\"b\"", .time_us = 1'700'000'000'000'001, .outputs = std::move(outputs)}));
  return fmt::format("{}{}", text_of(object_bytes(std::uint64_t{header.size()})), header);
}

std::string file_with(dump::TensorEntry output, ByteView data) {
  output.size_bytes = data.size();
  return start_of_file({std::move(output)}).append(text_of(data));
}

std::string small_file() { return file_with({.type = kInt8, .shape = {3}}, bytes_of("abc")); }

class Npudump : public testing::Test {
 protected:
  Outcome convert(const std::string& path, const std::string& format = "") {
    if (format.empty()) return npudump({"convert", path, "--out", out.path()});
    return npudump({"convert", path, "--out", out.path(), "--format", format});
  }

  Tensor converted(const std::string& name) { return must(parse_npy(bytes_of(out.read(name)))); }

  const ScratchFolder in;
  const ScratchFolder out;
};

std::vector<std::string> cells_of(const std::string& row) {
  std::vector<std::string> cells;
  std::istringstream rest(row.substr(1));
  for (std::string cell; std::getline(rest, cell, '|');)
    cells.push_back(cell.substr(1, cell.size() - 2));
  return cells;
}

// The data folder's README lists what the vendor's converter makes of each sample.
TEST_F(Npudump, ConvertsTheSamplesToTheListedPayloads) {
  const std::string folder = test_data("dump");
  if (folder.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  std::map<std::string, fs::path> samples;
  for (const auto& entry : fs::directory_iterator(folder + "/generated")) {
    samples[entry.path().stem()] = entry.path();
  }
  std::istringstream table(
      std::string(text_of(must(read_file(folder + "/README.md", 1 << 20)).view())));
  int compared = 0;
  for (std::string row; std::getline(table, row);) {
    if (!row.starts_with("| ")) continue;
    SCOPED_TRACE(row);
    const auto cells = cells_of(row);  // File, flags, status, suffix, type, shape, hash.
    if (cells.size() != 7 || !samples.contains(cells[0])) continue;
    fs::remove_all(out.path());
    const fs::path& sample = samples[cells[0]];
    ASSERT_EQ(convert(sample, cells[1].empty() ? "" : cells[1].substr(3)).status, 0);
    if (cells[2] != "0" || cells[0] == "Cast.fp8.3.2") continue;  // Refused, or wrong.
    std::string payload = out.read(sample.filename().string() + cells[3]);
    if (cells[4] != "raw") {
      const Tensor tensor = must(parse_npy(bytes_of(payload)));
      payload = text_of(tensor.data.view());
      // The converter also changes the type of empty and untyped tensors, and a scalar's shape.
      if (!payload.empty() && cells[0] != "udf_undef") {
        EXPECT_EQ(info(tensor.type).name, cells[4]);
      }
      EXPECT_EQ(tensor.shape.empty() ? "[1]" : describe_shape(tensor.shape), cells[5]);
    }
    std::array<char, SHA256_DIGEST_STRING_LENGTH> hash{};
    EXPECT_EQ(SHA256Data(reinterpret_cast<const std::uint8_t*>(payload.data()), payload.size(),
                         hash.data()),
              cells[6]);
    ++compared;
  }
  EXPECT_GE(compared, 33);
}

TEST_F(Npudump, DecodesTheCodesThatTheVendorGetsWrong) {
  const auto value = [&](DataType type, std::uint8_t code) {
    const std::string name = fmt::format("{}.{}", info(type).name, code);
    convert(in.write(name, file_with({.type = type}, object_bytes(code))));
    const Tensor tensor = converted(name + ".output.0.npy");
    return format_element(tensor.type, tensor.data.data());
  };
  EXPECT_EQ(value(kFloat8E4m3fn, 0x7F), "nan");
  EXPECT_EQ(value(kFloat8E5m2, 0xFC), "-inf");
  EXPECT_EQ(value(kHifloat8, 0xEF), "-inf");
  EXPECT_EQ(value(kHifloat8, 0x08), "1");
}

TEST_F(Npudump, UndoesAndMakesLayoutsOfTensorsLargerThanAPiece) {
  const Shape shape = {6, 19, 50, 37};
  Bytes plain(must(byte_size(kFloat32, shape)));
  fill_random(kFloat32, 1, plain.span());
  const std::string source =
      in.write("plain", file_with({kFloat32, Format::kNchw, shape, {}, 3}, plain.view()));
  for (const Format format :
       {Format::kNhwc, Format::kNc1hwc0, Format::kFractalNz, Format::kFractalZ}) {
    const std::string name = format_name(format);
    SCOPED_TRACE(name);
    const Layout layout = must(Layout::create({kFloat32, format, Format::kNchw, shape, 3}));
    const Bytes stored = layout.pack(plain.view());
    fs::remove_all(out.path());
    EXPECT_EQ(convert(source, name).err, "");
    EXPECT_EQ(first_difference({kFloat32, layout.stored_shape(), stored.view()},
                               converted(out.files().at(0)).view()),
              std::nullopt);
    const std::string path = in.write(
        name, file_with({kFloat32, format, layout.stored_shape(), shape, 3}, stored.view()));
    EXPECT_EQ(convert(path, "nchw").err, "");
    EXPECT_EQ(first_difference({kFloat32, shape, plain.view()},
                               converted(name + ".output.0.6x19x50x37.npy").view()),
              std::nullopt);
  }
}

TEST_F(Npudump, GivesBitsOneByteEachAndOtherNarrowTypesAsBytes) {
  const std::string bits(40'000, '\xA0');
  convert(in.write("bits", file_with({.type = kUint1, .shape = {319'995}}, bytes_of(bits))));
  const Tensor tensor = converted("bits.output.0.npy");
  EXPECT_EQ(describe(tensor.type, tensor.shape), "uint8[319995]");
  EXPECT_EQ(text_of(tensor.data.view().last(5)), std::string_view("\0\0\1\0\1", 5));
  convert(in.write("int4", file_with({.type = kInt4, .shape = {2, 3}}, bytes_of("abc"))));
  EXPECT_EQ(text_of(converted("int4.output.0.npy").data.view()), "abc");
}

TEST_F(Npudump, CarriesOnPastBadAndStrayFilesOfATree) {
  const std::string good = small_file();
  in.write("0/Add.a.1.2.3", good.substr(0, good.size() - 1));
  in.write("0/Add.b.1.2.3", good);
  in.write("0/empty.1700000000000000", "");
  in.write("1/deep/renamed", good);
  in.write("1/.partial-1-1", good);
  in.write("train.log.1", "text");
  ASSERT_EQ(mkfifo(in.path("pipe").c_str(), 0600), 0);
  fs::create_directory_symlink(in.path(), in.path("loop"));
  const Outcome outcome = convert(in.path());
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(out.files(),
              ElementsAre("0/Add.b.1.2.3.output.0.npy", "1/deep/renamed.output.0.npy"));
  EXPECT_EQ(outcome.err,
            fmt::format("{0}1/.partial-1-1: skipped, since it is unfinished\n"
                        "{0}loop: skipped, since it is a link to no file\n"
                        "{0}pipe: skipped, since it is not a regular file\n"
                        "{0}train.log.1: skipped, since it is not a dump file\n"
                        "{0}0/Add.a.1.2.3: output 0: it needs 3 bytes, with only 2 left\n"
                        "{0}0/empty.1700000000000000: the length of the header: it needs 8 bytes, "
                        "with only 0 left\n"
                        "npudump: 2 of 4 files failed\n",
                        "npudump: " + in.path() + "/"));
}

TEST_F(Npudump, StrayFilesAndItsOwnOutputAreNoFailure) {
  in.write("notes.txt", "text");
  EXPECT_THAT(convert(in.path()).err, HasSubstr("it holds no dump file"));
  in.write("f", small_file());
  in.write("npy/old.1700000000000000", "not looked at");
  EXPECT_EQ(npudump({"convert", in.path(), "--out", in.path("npy")}).status, 0);
  EXPECT_THAT(in.files(), testing::Contains("npy/f.output.0.npy"));
}

TEST_F(Npudump, ATensorThatFailsDoesNotStopTheNext) {
  const std::string path = in.write(
      "f",
      start_of_file({{kInt8, Format{28}, {1}, {}, 0, 1}, {}, {kInt8, Format::kNd, {}, {}, 0, 1}}) +
          "ab");
  const Outcome outcome = convert(path, "ND");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("f: output 0: the layout of FRACTAL_ZZ is not known"));
  EXPECT_THAT(out.files(), ElementsAre("f.output.1.0.npy", "f.output.2.1.npy"));
}

TEST_F(Npudump, NeitherReplacesAFileNorLeavesAPartOfOne) {
  const std::string data(2 << 20, 'x');
  in.write("large", file_with({.type = kInt8, .shape = {2 << 20}}, bytes_of(data)));
  const Outcome full =
      in_shell(fmt::format("ulimit -f 100; \"$0\" convert {} --out {}", in.path(), out.path()));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("large.output.0.npy: File too large"));
  EXPECT_THAT(out.files(), ElementsAre());

  in.write("small", small_file());
  for (const std::string name : {"large", "small"}) {
    out.write(name + ".output.0.npy", "mine");
    EXPECT_THAT(convert(in.path(name)).err, HasSubstr(".output.0.npy: File exists"));
    EXPECT_EQ(out.read(name + ".output.0.npy"), "mine");
  }
  EXPECT_EQ(in_shell(fmt::format("\"$0\" stats {} >/dev/full", in.path())).status, 1);
}

TEST_F(Npudump, MemoryFollowsNeitherTheFileNorWhatItsHeaderClaims) {
  NPURIG_SKIP_UNDER_TSAN();
  constexpr std::int64_t kSize = 256 << 20;
  const std::string start = start_of_file({{kFloat32, Format::kNd, {kSize / 4}, {}, 0, kSize}});
  const long usual_kib = convert(in.write("small", small_file())).peak_memory_kib;
  const auto run = [&](const std::string& content, std::uint64_t size) {
    fs::resize_file(in.write("f", content), size);
    const Outcome outcome = convert(in.path("f"));
    EXPECT_LT(outcome.peak_memory_kib, usual_kib + (64 << 10));
    return outcome.err;
  };
  EXPECT_THAT(run(start, kSize), HasSubstr("output 0: it needs 268435456 bytes"));
  EXPECT_THAT(run(std::string(8, '\xFF'), kSize), HasSubstr("the header: it needs"));
  EXPECT_THAT(run("\xFF\xFF\xFF\x0E", kSize), HasSubstr("must have 1 to 2097152"));
  EXPECT_EQ(run(start, start.size() + kSize), "");
  EXPECT_EQ(fs::file_size(out.path("f.output.0.npy")), kSize + 128);
}

TEST_F(Npudump, FollowsAndWritesTheMapping) {
  const std::string overflow = std::string(dump::kOverflowFilePrefix) + std::string(250, '1');
  const Bytes record = dump::encode_overflow({.task_id = 33});
  in.write("d/1", file_with({.type = kUint8, .shape = {2048}}, record.view()));
  in.write("d/2", small_file());
  in.write("d/" + std::string(241, 'a'), small_file());
  in.write("d/" + std::string(242, 'b'), small_file());
  in.write("d/mapping.csv", fmt::format("1,{}\n2,../up\n", overflow));
  EXPECT_EQ(convert(in.path()).err, "");
  const std::string uuid = "4f91560fa32135498d9d6d743c1a68d6.npy";  // From Python's uuid.uuid3.
  EXPECT_THAT(out.files(), testing::UnorderedElementsAre(
                               "d/1.output.0.json", "d/.._up.output.0.npy", "d/" + uuid,
                               "d/" + std::string(241, 'a') + ".output.0.npy", "d/mapping.csv"));
  EXPECT_EQ(must(dump::parse_mapping(out.read("d/mapping.csv"))),
            (dump::NameMap{{"1.output.0.json", overflow + ".output.0.json"},
                           {uuid, std::string(242, 'b') + ".output.0.npy"}}));
  EXPECT_THAT(out.read("d/1.output.0.json"), HasSubstr("\"task_id\": 33,"));
  EXPECT_THAT(npudump({"inspect", in.path("d/1")}).out,
              AllOf(HasSubstr(overflow), HasSubstr("\"task_id\": 33,")));

  in.write("d/mapping.csv", "broken");
  const Outcome outcome = npudump({"inspect", in.path()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("d/mapping.csv: row 1 is not"));
  EXPECT_THAT(outcome.out, HasSubstr("d/2\n"));
}

TEST_F(Npudump, InspectAndStatsDescribeEachTensor) {
  std::array<float, 16> values = {3, -4, NAN, INFINITY};
  std::string content =
      start_of_file({{}, {kFloat32, Format::kNc1hwc0, {1, 1, 1, 1, 16}, {1, 4, 1, 1}, 0, 64}});
  const std::string path = in.write("f", content.append(text_of(object_bytes(values))));
  EXPECT_EQ(npudump({"inspect", path}).out, path + R"(
  op "a/\"b\"" at 2023-11-14 22:13:20.000001 UTC
  output 0: absent
  output 1: float32[1, 1, 1, 1, 16] NC1HWC0 from [1, 4, 1, 1], 64 bytes
)");
  EXPECT_EQ(npudump({"stats", path, "--unpadded"}).out,
            path +
                "\n  output 0: absent\n  output 1: float32[1, 4, 1, 1], count 4, min -4, max 3, "
                "mean -0.5, L2 5, negative 1, positive 1, NaN 1, +Inf 1\n");
  EXPECT_THAT(
      npudump({"stats", path, "--json"}).out,
      AllOf(
          HasSubstr(R"("shape": [], "count": null, "min": null)"),
          HasSubstr(
              R"("name": "f", "op": "a/\"b\"", "role": "output", "index": 1, "dtype": "float32", )"
              R"("format": "NC1HWC0", "shape": [1, 1, 1, 1, 16], "count": 16, "min": -4, "max": 3, )"
              R"("mean": -0.07142857142857142, "l2_norm": 5, "nan": 1, "positive_infinity": 1, )"
              R"("negative_infinity": 0, "zero": 12, "negative": 1, "positive": 1})")));
}

TEST_F(Npudump, ReportsInTheOrderOfStepsWhateverTheThreads) {
  std::string expected;
  for (int step = 0; step < 120; ++step) {
    expected += in.write(fmt::format("{}/f", step), small_file()) +
                "\n  output 0: int8[3], count 3, min 97, max 99, mean 98, L2 169.747, positive 3\n";
  }
  EXPECT_EQ(npudump({"stats", in.path(), "--jobs", "8"}).out, expected);
}

TEST_F(Npudump, ShowsProgressOnATerminal) {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
  std::array<char, 256> text{};
  ASSERT_TRUE(terminal && unlockpt(terminal.get()) == 0 &&
              ptsname_r(terminal.get(), text.data(), text.size()) == 0);
  in.write("f", small_file());
  ASSERT_EQ(in_shell(fmt::format("\"$0\" stats {} 2>{}", in.path(), text.data())).status, 0);
  std::string shown;
  for (ssize_t count = 0; (count = read(terminal.get(), text.data(), text.size())) > 0;) {
    shown.append(text.data(), count);
  }
  EXPECT_THAT(shown, AllOf(HasSubstr(" of 1 file, 0 MiB"), testing::EndsWith("\r\x1b[K")));
}

TEST_F(Npudump, BadUsageHasStatus2) {
  const std::string path = in.write("f", small_file());
  for (const Outcome& outcome :
       {npudump({}), npudump({"convert", path}), npudump({"stats", in.path("missing")}),
        npudump({"stats", path, "--jobs", "0"}), npudump({"convert", path, "--out", path}),
        convert(path, "YUV")}) {
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_NE(outcome.err, "");
  }
  EXPECT_THAT(convert(path, "NCWH").err, HasSubstr("did you mean"));
  EXPECT_THAT(npudump({"convert", "--help"}).out, HasSubstr("Examples:\n  npudump convert"));
  EXPECT_THAT(npudump({"--version"}).out, testing::MatchesRegex("npudump [0-9.]+\n"));
}

}  // namespace
}  // namespace npurig::test
