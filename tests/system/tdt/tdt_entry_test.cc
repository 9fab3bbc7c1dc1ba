#include "system/format/tdt_entry.h"

#include <cstddef>

#include "tests/support/checks.h"

namespace npurig::test {
namespace {

using tdt::ItemKind;
using tdt::Layout;
using tdt::Record;
using testing::ElementsAre;
using testing::HasSubstr;

Record record_of(std::size_t rank, std::size_t data_bytes) {
  static const std::string filler = [] {
    std::string text;
    for (int i = 0; i < 256; ++i) text += static_cast<char>(i);
    return text;
  }();
  return {.dims = bytes_of(filler).first(8 * rank), .data = bytes_of(filler).last(data_bytes)};
}

std::string entry_of(const std::vector<Record>& records, Layout layout) {
  tdt::EntryWriter writer;
  std::string entry;
  for (const ByteView piece : writer.lay_out(records, layout)) entry += text_of(piece);
  return entry;
}

std::vector<std::size_t> host_segments(const std::vector<Record>& records) {
  tdt::EntryWriter writer;
  std::vector<std::size_t> sizes;
  for (const ByteView piece : writer.lay_out(records, Layout::kPadded))
    sizes.push_back(piece.size());
  return sizes;
}

auto fields_of(const Record& record) {
  return std::tuple(static_cast<int>(record.kind), record.is_name, record.acl_type,
                    record.slice_count, record.slice_id, std::string(text_of(record.dims)),
                    std::string(text_of(record.data)));
}

Record any_record() {
  const auto below = [](int end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end));
  };
  if (below(5) == 0) return Record::of_name("a name");
  Record record = record_of(below(10), below(130));
  record.kind = ItemKind{below(6)};
  record.acl_type = *rc::gen::arbitrary<std::int32_t>();
  record.slice_count = *rc::gen::arbitrary<std::uint16_t>();
  record.slice_id = *rc::gen::arbitrary<std::uint16_t>();
  return record;
}

TEST(TdtEntry, RoundTripsInBothLayouts) {
  check_property([] {
    std::vector<Record> sent(*rc::gen::inRange<std::size_t>(1, 6));
    std::ranges::generate(sent, any_record);
    const std::size_t packed_bytes = entry_of(sent, Layout::kPacked).size();
    for (const Layout layout : {Layout::kPacked, Layout::kPadded}) {
      const std::string entry = entry_of(sent, layout);
      std::vector<Record> parsed;
      const bool padded = must(tdt::parse_entry(bytes_of(entry), parsed)) == Layout::kPadded;
      RC_ASSERT(padded == (entry.size() != packed_bytes));
      RC_ASSERT(parsed.size() == sent.size());
      for (std::size_t i = 0; i < sent.size(); ++i) {
        RC_ASSERT(fields_of(parsed[i]) == fields_of(sent[i]));
      }
    }
  });
}

// The lengths are those that the vendor's acltdtSendTensor hands to the queue.
TEST(TdtEntry, HostLayoutHasTheVendorsSegmentLengths) {
  EXPECT_THAT(host_segments({record_of(0, 4)}), ElementsAre(64, 4));
  EXPECT_THAT(host_segments({record_of(8, 16)}), ElementsAre(128, 16));
  EXPECT_THAT(host_segments({record_of(2, 16)}), ElementsAre(128, 16));
  EXPECT_THAT(host_segments({record_of(0, 4), record_of(0, 4)}), ElementsAre(64, 4, 124, 4));
  EXPECT_THAT(host_segments({record_of(0, 64), record_of(0, 64)}), ElementsAre(64, 64, 64, 64));
  EXPECT_THAT(host_segments({record_of(2, 16), record_of(2, 16)}), ElementsAre(128, 16, 112, 16));
}

TEST(TdtEntry, RefusesEveryTruncationAndIgnoresTrailingBytes) {
  for (const Layout layout : {Layout::kPacked, Layout::kPadded}) {
    const std::string entry = entry_of({Record::of_name("x"), record_of(2, 16)}, layout);
    std::vector<Record> parsed;
    for (std::size_t size = 0; size < entry.size(); ++size) {
      EXPECT_FALSE(tdt::parse_entry(bytes_of(entry).first(size), parsed)) << size;
    }
    must(tdt::parse_entry(bytes_of(entry + "trailing"), parsed));
    EXPECT_EQ(parsed.size(), 2);
  }
}

TEST(TdtEntry, RefusesALengthThatWouldWrap) {
  std::string entry = entry_of({record_of(2, 16)}, Layout::kPacked);
  std::vector<Record> parsed;
  for (std::uint64_t below = 0; below < 128; ++below) {
    store(&entry[offsetof(tdt::RecordHeader, data_bytes)], UINT64_MAX - below);
    EXPECT_THAT(error_of(tdt::parse_entry(bytes_of(entry), parsed)), HasSubstr("bytes follow"));
  }
}

TEST(TdtEntry, SplitsAnOutputIntoOneSliceAnEntry) {
  const std::string data(65'536, 'x');
  const auto split = [&](std::size_t size, std::uint64_t slice_bytes) {
    const std::vector<TensorView> items = {{.data = bytes_of(data).first(1)},
                                           {.data = bytes_of(data).first(size)}};
    return tdt::split_output("x", items, slice_bytes);
  };
  std::vector<std::string> seen;
  for (const auto& entry : must(split(5, 4))) {
    const Record& item = entry.back();
    seen.push_back(fmt::format("{}kind {}, {}/{}, {} bytes", entry[0].is_name ? "name, " : "",
                               static_cast<int>(item.kind), item.slice_id, item.slice_count,
                               item.data.size()));
  }
  EXPECT_THAT(seen, ElementsAre("name, kind 3, 0/0, 1 bytes", "kind 3, 0/2, 4 bytes",
                                "kind 4, 1/2, 1 bytes"));
  EXPECT_THAT(must(split(5, 0)), ElementsAre(testing::SizeIs(3)));
  EXPECT_THAT(error_of(split(65'536, 1)), HasSubstr("at most 65535"));
}

}  // namespace
}  // namespace npurig::test
