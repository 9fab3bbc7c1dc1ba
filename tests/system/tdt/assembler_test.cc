// Tests named DefectNN, here and in the files beside this one, cover the table in docs/tdt.md.
#include "system/tdt/assembler.h"

#include <sys/resource.h>

#include "tests/support/checks.h"
#include "tests/support/sanitizers.h"
#include "tests/system/tdt/outputs.h"

namespace npurig::test {
namespace {

using tdt::ItemKind;
using tdt::Output;
using tdt::Record;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::uint64_t kSliceBytes = 16;
constexpr std::uint64_t kLimitBytes = 1000;

Tensor four_slices(std::uint64_t seed) { return random_tensor(DataType::kFloat32, {4, 4}, seed); }

testing::Matcher<std::string> broken(std::string_view name, std::string_view cause) {
  return AllOf(StartsWith(fmt::format("broken {}:", name)), HasSubstr(std::string(cause)));
}

class Assembler : public testing::Test {
 protected:
  void note(const tdt::Verdicts& verdicts) {
    for (const auto& verdict : verdicts) {
      seen.push_back(verdict ? spell(*verdict)
                             : fmt::format("broken {}: {}", verdict.error().name,
                                           verdict.error().error.message));
    }
  }

  void send(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) note(feed(assembler, entry));
  }

  void send_sliced(const Output& output, NamedIn naming = NamedIn::kFirstEntry) {
    send(entries_of(output, kSliceBytes, naming));
  }

  void send_without(std::size_t lost, const Output& output, NamedIn naming = NamedIn::kFirstEntry) {
    auto entries = entries_of(output, kSliceBytes, naming);
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(lost));
    send(entries);
  }

  // Sends a good output, and checks that it arrives after exactly one report.
  void expect_recovery_after(const testing::Matcher<std::string>& report) {
    send_sliced(good);
    EXPECT_THAT(std::exchange(seen, {}), ElementsAre(report, spell(good)));
  }

  tdt::Assembler assembler{kLimitBytes};
  Lines seen;
  const Output good = output_of("good", text_item("x:"), four_slices(1));
  const Output single = output_of("a", four_slices(2));
  const Output mixed = output_of("a", text_item("one"), four_slices(3), text_item("two"));
  const Output strings = output_of("a", text_item("one"), text_item("two"));
};

TEST_F(Assembler, CarriesEveryTypeWholeAndSliced) {
  for (const DataTypeInfo& type : data_types()) {
    if (type.bits == 0) continue;
    const Output output = output_of("t", random_tensor(type.type, {3, 8}),
                                    random_tensor(type.type, {}), random_tensor(type.type, {2, 0}));
    send(entries_of(output));
    send(entries_of(output, 5));
    EXPECT_THAT(std::exchange(seen, {}), ElementsAre(spell(output), spell(output)));
  }
}

TEST_F(Assembler, JoinsSlicedStringsAndIgnoresTheirDimensions) {
  const Output output = output_of("", text_item("longer than one slice, by far"), text_item(""));
  auto entries = entries_of(output, 4);
  const std::int64_t nonsense = -7;
  entries[1][0].dims = object_bytes(nonsense);
  send(entries);
  EXPECT_THAT(seen, ElementsAre(spell(output)));
}

TEST_F(Assembler, TakesSeveralSlicesInOneDataset) {
  Entry all;
  for (const Entry& entry : entries_of(mixed, kSliceBytes)) {
    all.insert(all.end(), entry.begin(), entry.end());
  }
  send({all});
  EXPECT_THAT(seen, ElementsAre(spell(mixed)));
}

TEST_F(Assembler, TakesNamesInTheFirstDatasetOrInEvery) {
  for (const NamedIn naming : {NamedIn::kEveryEntry, NamedIn::kFirstEntry, NamedIn::kEveryEntry}) {
    send_sliced(mixed, naming);
    send_sliced(strings, naming);
    EXPECT_THAT(std::exchange(seen, {}), ElementsAre(spell(mixed), spell(strings)));
  }
}

TEST_F(Assembler, EndOfSequenceEndsADatasetButNotASlicedOutput) {
  const Record end{.kind = ItemKind::kEndOfSequence};
  const Record text = Record::of_tensor(good.items[0].view());
  send({{text, end, text}});
  auto entries = entries_of(single, kSliceBytes);
  entries.insert(entries.begin() + 2, {end});
  send(entries);
  EXPECT_THAT(seen, ElementsAre(spell(output_of("", text_item("x:"))), spell(single)));
  EXPECT_EQ(assembler.ends_of_sequence(), 2);
}

TEST_F(Assembler, Defect02PayloadLargerThanItsShapeIsReported) {
  const Shape smaller = {3, 4};
  for (const std::uint64_t slice_bytes : {std::uint64_t{0}, kSliceBytes}) {
    auto entries = entries_of(single, slice_bytes);
    for (Entry& entry : entries) entry.back().dims = std::as_bytes(std::span(smaller));
    send(entries);
    expect_recovery_after(broken("a", "float32[3, 4] takes 48 bytes, but 64 came"));
  }
}

TEST_F(Assembler, Defect03PayloadSmallerThanItsShapeIsReported) {
  for (const std::uint64_t slice_bytes : {std::uint64_t{0}, kSliceBytes}) {
    auto entries = entries_of(single, slice_bytes);
    entries[0].back().data = entries[0].back().data.subspan(1);
    send(entries);
    expect_recovery_after(broken("a", "takes 64 bytes, but 63 came"));
  }
}

TEST_F(Assembler, Defect04EndBeforeTheLastSliceIsReported) {
  auto entries = entries_of(mixed, kSliceBytes);
  entries.resize(3);
  entries.back().back().kind = ItemKind::kEnd;
  send(entries);
  expect_recovery_after(broken("a", "slice 2 of 4 of float32[4, 4] is missing"));
}

TEST_F(Assembler, Defect05TheRestOfADamagedOutputIsNotANewOutput) {
  for (const NamedIn naming : {NamedIn::kFirstEntry, NamedIn::kEveryEntry}) {
    for (std::size_t slice = 0; slice < 4; ++slice) {
      send_without(1 + slice, output_of("b", text_item("1"), four_slices(4), text_item("2")),
                   naming);
      send_sliced(good, naming);
      EXPECT_THAT(std::exchange(seen, {}),
                  ElementsAre(broken("b", fmt::format("slice {} of 4", slice)), spell(good)));
    }
  }
}

TEST_F(Assembler, Defect06LostEndTakesNoOtherOutputWithIt) {
  send_without(5, mixed);
  expect_recovery_after(broken("a", "last item is missing"));
  send_without(3, single);
  send(entries_of(strings));
  EXPECT_THAT(seen, ElementsAre(broken("a", "slice 3 of 4"), spell(strings)));
}

TEST_F(Assembler, Defect06LostEndIsSeenWhenTheNextOutputHasTheSameName) {
  // Nothing shows how the device names datasets until the second entry of the third output.
  send_without(1, strings);
  send_without(1, strings);
  send_sliced(mixed);
  EXPECT_THAT(std::exchange(seen, {}),
              ElementsAre(broken("a", "last item"), broken("a", "last item"), spell(mixed)));

  const Output one_entry = output_of("a", text_item("short"));
  send_without(3, single);
  send_sliced(one_entry);
  EXPECT_THAT(seen, ElementsAre(broken("a", "slice 3 of 4"), spell(one_entry)));
}

TEST_F(Assembler, Defect07SlicesThatDisagreeAreReported) {
  const Shape other_shape = {2, 8};
  const std::vector<std::function<void(Record&)>> changes = {
      [](Record& slice) { slice.slice_count = 5; },
      [](Record& slice) { slice.acl_type = acl_number(DataType::kInt32); },
      [&](Record& slice) { slice.dims = std::as_bytes(std::span(other_shape)); }};
  for (const auto& change : changes) {
    auto entries = entries_of(single, kSliceBytes);
    change(entries[2].back());
    send(entries);
    expect_recovery_after(broken("a", "float32[4, 4] in 4 slices, but slice 2 declares"));
  }
}

TEST_F(Assembler, Defect14SlicedTensorIsHeldOnce) {
  NPURIG_SKIP_UNDER_TSAN();
  const auto peak_mib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
  };
  constexpr std::uint16_t kMib = 64;
  const Shape shape = {kMib, 1 << 20};
  const Tensor payload = random_tensor(DataType::kUint8, {1 << 20});
  Record slice = Record::of_tensor({DataType::kUint8, shape, payload.data.view()});
  slice.slice_count = kMib;

  const auto before_mib = peak_mib();
  tdt::Assembler roomy(std::uint64_t{kMib} << 20);
  tdt::Verdicts verdicts;
  for (; slice.slice_id < kMib; ++slice.slice_id) {
    slice.kind = slice.slice_id + 1 == kMib ? ItemKind::kEnd : ItemKind::kSlice;
    verdicts = feed(roomy, {slice});
  }
  EXPECT_EQ(verdicts.at(0).value().items.at(0).data.size(), kMib << 20);
  EXPECT_LT(peak_mib() - before_mib, kMib * 3 / 2);
}

TEST_F(Assembler, Defect14DeclaredSizePastTheLimitIsRefusedAtTheFirstSlice) {
  const Shape huge = {std::int64_t{1} << 50};
  auto entries = entries_of(single, kSliceBytes);
  entries[0].back().dims = std::as_bytes(std::span(huge));
  send({entries[0]});
  EXPECT_EQ(seen.size(), 1);
  EXPECT_FALSE(assembler.half_built());
  expect_recovery_after(broken("a", "the limit for one output leaves 1000"));
}

TEST_F(Assembler, LimitCoversAllItemsOfAnOutputAndStringsToo) {
  const auto with_text_of = [](std::size_t size) {
    return output_of("a", random_tensor(DataType::kInt8, {900}), text_item(std::string(size, 'x')));
  };
  send_sliced(with_text_of(100));
  EXPECT_THAT(std::exchange(seen, {}), ElementsAre(spell(with_text_of(100))));
  send_sliced(with_text_of(101));
  expect_recovery_after(broken("a", "a string has 101 bytes or more"));
}

TEST_F(Assembler, LimitsItemsAndRank) {
  const Record empty{.kind = ItemKind::kSlice, .acl_type = acl_number(DataType::kString)};
  send({Entry(tdt::kMaxOutputItems + 1, empty)});
  expect_recovery_after(broken("", "more than 65536 items"));
  send(entries_of(output_of("a", random_tensor(DataType::kInt8, Shape(tdt::kMaxRank + 1, 1)))));
  expect_recovery_after(broken("a", "rank 129"));
}

TEST_F(Assembler, ItemThatCannotBeReadBreaksItsWholeOutput) {
  const std::int64_t negative = -1;
  const std::vector<std::pair<Record, std::string>> cases = {
      {{.kind = ItemKind::kAbnormal}, "abnormal"},
      {{.kind = std::bit_cast<ItemKind>(9)}, "unknown kind 9"},
      {{.acl_type = 5}, "unknown data type 5"},
      {{.acl_type = -1}, "no fixed size"},
      {{.acl_type = 0, .dims = object_bytes(negative)}, "negative dimension"},
      {{.kind = ItemKind::kEnd}, "mixes whole and sliced"}};
  for (const auto& [record, cause] : cases) {
    auto entries = entries_of(strings);
    entries[0].push_back(record);
    send(entries);
    expect_recovery_after(broken("a", cause));
  }
}

TEST_F(Assembler, AbnormalDatasetIsReportedAloneOrWithTheOutputAroundIt) {
  const Entry abnormal = {{.kind = ItemKind::kAbnormal}};
  send({abnormal});
  expect_recovery_after(broken("", "abnormal"));
  auto entries = entries_of(strings, kSliceBytes);
  entries.insert(entries.begin() + 1, abnormal);
  send(entries);
  expect_recovery_after(broken("a", "abnormal"));
}

TEST_F(Assembler, ItemsAfterTheEndAreReported) {
  auto entries = entries_of(single, kSliceBytes);
  entries.back().push_back(entries.back().back());
  send(entries);
  EXPECT_THAT(seen, ElementsAre(spell(single), broken("", "1 item came after the end")));
}

TEST_F(Assembler, LostFirstEntryIsReported) {
  send_without(0, single);
  expect_recovery_after(broken("", "slice 0 of 4"));
  send_without(0, strings);
  expect_recovery_after(broken("", "first entry is missing"));
}

TEST_F(Assembler, SuspectedLossIsClearedByTheNextSliceOrByAName) {
  for (const Entry& entry : entries_of(single, kSliceBytes)) {
    note(assembler.lose_entry());
    send({entry});
  }
  EXPECT_THAT(seen, ElementsAre(spell(single)));
}

TEST_F(Assembler, SuspectedLossesCannotSpliceTwoTensors) {
  const Output other = output_of("a", four_slices(9));
  const auto first = entries_of(single, kSliceBytes);
  const auto second = entries_of(other, kSliceBytes);
  send({first[0], first[1]});
  for (int lost = 0; lost < 4; ++lost) note(assembler.lose_entry());
  send({second[2], second[3]});
  expect_recovery_after(broken("a", "an entry was lost"));
}

TEST_F(Assembler, OutputThatCannotProveItsStartAfterALossIsReported) {
  const Output nameless = output_of("", text_item("one"), text_item("two"));
  note(assembler.lose_entry());
  send_sliced(nameless);
  send_sliced(nameless);
  note(assembler.lose_entry());
  send_sliced(mixed, NamedIn::kEveryEntry);
  EXPECT_THAT(seen, ElementsAre(broken("", "an entry was lost"), spell(nameless),
                                broken("a", "an entry was lost")));
}

TEST_F(Assembler, FinishReportsOnlyAnOutputThatWasStillSound) {
  send_without(3, single);
  EXPECT_TRUE(assembler.half_built());
  note(assembler.finish());
  EXPECT_THAT(seen, ElementsAre(broken("a", "slice 3 of 4")));
  send({entries_of(single, kSliceBytes)[1]});
  EXPECT_EQ(seen.size(), 2);
  EXPECT_THAT(assembler.finish(), IsEmpty());
}

}  // namespace
}  // namespace npurig::test
