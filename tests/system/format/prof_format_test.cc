#include <numeric>
#include <sstream>

#include "system/format/prof_reader.h"
#include "system/format/prof_writer.h"
#include "tests/support/checks.h"
#include "tests/support/scratch_folder.h"

namespace npurig::test {
namespace {

using namespace prof;
using testing::HasSubstr;

constexpr std::string_view kDirectory = "PROF_000001_20231114221320123_00000007NPURIGAA";

Call numbered(std::uint64_t number) {
  return {.head = {.level = kAclLevel}, .begin = 1, .end = 2, .item = number};
}

std::vector<std::uint64_t> numbers_in(Reader& reader) {
  std::vector<std::uint64_t> numbers;
  reader.for_each<Call>(kHostDevice, Content::kCalls,
                        [&](const Call& call, const auto&) { numbers.push_back(call.item); });
  return numbers;
}

class ProfFormatTest : public testing::Test {
 protected:
  static std::string slice(int number) {
    return fmt::format("{}/host/data/aging.api_event.data.slice_{}", kDirectory, number);
  }

  ScratchFolder scratch;
  Writer writer = must(Writer::create(
      scratch.open(),
      {.pid = 7, .begin_us_since_1970 = 1'700'000'000'123'456, .begin_ns = 1013, .devices = {3}}));
};

TEST(ProfHash, IsTheVendors) {
  EXPECT_EQ(hash_of("a"), 416611827809U);
  EXPECT_EQ(hash_of("Default/network/Conv2D-op1"), 5271500277922408588U);
  EXPECT_EQ(hash_of("\xC3\xA9"), 18446736106545209458U);
}

TEST(ProfHash, MatchesACapturedDictionary) {
  const std::string path = test_data("profiling/captured/Framework.hash_dic.6.slice_0");
  if (path.empty()) GTEST_SKIP() << "NPURIG_TEST_DATA is not set";
  std::istringstream lines(std::string(text_of(must(read_file(path, 1 << 20)).view())));
  Names names;
  for (std::string line; std::getline(lines, line);) EXPECT_TRUE(names.add_hash(line));
  EXPECT_EQ(names.hashes().size(), 6);
  for (const auto& [hash, text] : names.hashes()) EXPECT_EQ(hash_of(text), hash);
}

TEST_F(ProfFormatTest, WhatIsWrittenIsReadBackFromSlicesOfWholeRecords) {
  std::vector<std::uint64_t> numbers(60'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const std::uint64_t number : numbers) writer.add(numbered(number));
  writer.name_type(kNodeLevel, 5, "early");
  writer.name_type(kNodeLevel, 5, "late");
  const std::uint64_t hash = writer.hash("a:b\n1:c");
  must(writer.finish(5000));
  EXPECT_EQ(scratch.read(slice(0)).size(), Writer::kSliceBytes / 40 * 40);
  EXPECT_EQ(scratch.read(slice(1) + ".done"), "filesize:302880\n");

  Reader reader = must(Reader::open(scratch.path()));
  EXPECT_TRUE(numbers_in(reader) == numbers);
  EXPECT_THAT(reader.losses().messages(), testing::IsEmpty());
  EXPECT_EQ(reader.names().type(kNodeLevel, 5), "late");
  EXPECT_EQ(reader.names().text(hash), "a:b 1:c");
  EXPECT_EQ(reader.names().text(1), "1");
  EXPECT_EQ(reader.sources().at(kHostDevice).clock.time_ns(3000), 1'700'000'000'123'457'987U);
  EXPECT_EQ(reader.sources().at(3).clock.time_ns(counter_at(3000)), 1'700'000'000'123'457'987U);
}

TEST_F(ProfFormatTest, SlicesAreReadInTheOrderOfTheirNumbers) {
  for (const int number : {10, 9}) {
    scratch.write(slice(number), text_of(object_bytes(numbered(number))));
  }
  Reader reader = must(Reader::open(writer.path()));
  EXPECT_THAT(numbers_in(reader), testing::ElementsAre(9, 10));
}

TEST_F(ProfFormatTest, ADamagedRecordCostsOnlyItself) {
  // The records span two of the reader's windows, and the damage is near the seam or at an end.
  constexpr std::size_t kCount = 3290;
  std::string whole;
  std::vector<std::uint64_t> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const std::uint64_t number : numbers) whole += text_of(object_bytes(numbered(number)));
  check_property([&] {
    const std::size_t victim =
        (3270 + *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 23))) % kCount;
    const std::size_t kept = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 40));
    std::string damaged = whole;
    if (*rc::gen::arbitrary<bool>()) {
      damaged.erase(victim * 40 + kept, 40 - kept);
    } else {
      damaged[victim * 40 + kept % 4] ^= 1;
    }
    scratch.write(slice(0), damaged);
    Reader reader = must(Reader::open(writer.path()));
    std::vector<std::uint64_t> expected = numbers;
    std::erase(expected, victim);
    const bool same = numbers_in(reader) == expected;
    RC_ASSERT(same && reader.losses().skipped_records() == 1U);
  });
}

TEST_F(ProfFormatTest, RecordsThatAreNotWrittenAreCounted) {
  scratch.write(slice(0), "");
  writer.add(numbered(1));
  writer.add(numbered(2));
  writer.add(4, TaskLog{});
  writer.add(3, TaskLog{});
  EXPECT_EQ(error_of(writer.finish(5000)), "3 records lost: device 4 is not in the collection");
  EXPECT_EQ(
      scratch.read(fmt::format("{}/device_3/data/stars_soc.data.3.slice_0", kDirectory)).size(),
      64);
  EXPECT_THAT(error_of(Writer::create(scratch.open(), {.devices = {64}})), HasSubstr("device 64"));
}

TEST(ProfText, CountersBecomeTimes) {
  const ControlFiles files{
      .info = R"({"pid":9,"CPU":[{"Frequency":"2000"}],"DeviceInfo":[{"hwts_frequency":"100"}]})",
      .start_info = R"({"collectionTimeBegin":"7000","clockMonotonicRaw":"500"})",
      .host_start = "[Host]\ncntvct_diff: 0\nclock_monotonic_raw: 600\r\ncntvct: 80\n",
      .device_start = "cntvct: 30"};
  EXPECT_EQ(must(parse_host(files)).pid, 9);
  EXPECT_EQ(must(parse_host(files)).clock.time_ns(100), 7'000'110);
  EXPECT_EQ(must(parse_device(files)).clock.time_ns(28), 7'000'080);

  const auto error_with = [&](std::string ControlFiles::* file, const char* text) {
    ControlFiles changed = files;
    changed.*file = text;
    return error_of(parse_device(changed));
  };
  EXPECT_EQ(error_with(&ControlFiles::info, R"({"DeviceInfo":[{"hwts_frequency":0}]})"),
            "info.json: hwts_frequency is \"0\", and must be a frequency in MHz");
  EXPECT_EQ(error_with(&ControlFiles::start_info, "{}"), "start_info lacks collectionTimeBegin");
  EXPECT_EQ(error_with(&ControlFiles::device_start, "cntvct: -1"),
            "dev_start.log: cntvct is \"-1\", and must be a whole number");
}

}  // namespace
}  // namespace npurig::test
