// Turns the datasets of one channel into outputs. It makes no ABI call and never waits.
//
// A whole output is one dataset of kTensor items. A sliced output is a run of kSlice items, over
// any number of datasets, up to a kEnd item. Its name is in its first dataset or in all of them,
// and the assembler learns which from what the channel sends.
//
// The format numbers the slices of an item, but neither items nor outputs, and marks no start. So
// some streams have two readings.
//
// Where there is a sign of damage, data is dropped rather than guessed at:
// - What follows damage is taken as the rest of the damaged output, up to a kEnd item, a whole
//   output, another name, or the same name from a device that names only first datasets. If the
//   damage took the kEnd item and none of these comes, the next output goes under the same report.
// - A sliced output that follows lose_entry() is reported, unless its name proves that it starts
//   there or an unfinished output accounts for the lost entry.
// - Once a sliced output has had a name, one without a name is taken to have lost its beginning.
//
// Where an unannounced loss leaves a stream that a sound device could have sent, it goes unseen:
// - an entry with only unsliced items, from the middle of an output;
// - such an entry from the start or the end of an output, if names do not show the boundary;
// - a run of entries that ends at the very slice id where it began, in a tensor of the same form.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/base/result.h"
#include "system/format/tdt_entry.h"
#include "system/tdt/item_builder.h"
#include "system/tdt/output.h"

namespace npurig::tdt {

// Bounds the memory of an output of empty items, which the limit in bytes does not.
constexpr std::size_t kMaxOutputItems = 65'536;

struct BrokenOutput {
  std::string name;  // Empty if not known.
  Error error;
};

// What became of each output that a call brought to its end, in the order of sending.
using Verdicts = std::vector<tl::expected<Output, BrokenOutput>>;

class Assembler {
 public:
  explicit Assembler(std::uint64_t max_output_bytes) : max_output_bytes_(max_output_bytes) {}

  // `name` is this dataset's own, or empty. Nothing is borrowed past the call.
  // Requires: no item is a name record.
  [[nodiscard]] Verdicts add(std::string_view name, std::span<const Record> items);

  // Says that one entry may have been lost since the last dataset. Inside a sliced item the next
  // slice id shows whether it was, so a false alarm costs nothing there.
  [[nodiscard]] Verdicts lose_entry();

  // Gives up on the output that is half built, if there is one.
  [[nodiscard]] Verdicts finish();

  [[nodiscard]] bool half_built() const { return draft_ && !draft_->skipping; }
  [[nodiscard]] std::uint64_t ends_of_sequence() const { return ends_of_sequence_; }

 private:
  // Which datasets of a sliced output carry its name. The latest evidence counts.
  enum class Naming : std::uint8_t { kUnknown, kFirst, kEvery };

  // The items since the last certain boundary between outputs. A dataset that repeats the name and
  // begins an item is a restart: a new output under kFirst, and otherwise more of the same one. The
  // evidence often comes later, so restarts are noted here and settled afterwards.
  struct Draft {
    std::string name;
    std::vector<Tensor> items;
    std::optional<ItemBuilder> next_item;
    std::uint64_t item_bytes = 0;
    std::size_t items_before_restart = 0;
    std::uint64_t unreported_before_restart = 0;  // Outputs, if restarts are boundaries.
    bool may_lack_start = false;
    bool reported = false;
    bool skipping = false;  // Reported, and with no restart since.
  };

  void add_whole(std::string_view name, std::span<const Record> items);
  void add_sliced(std::string_view name, std::span<const Record> items);
  void start_sliced(std::string_view name);
  void continue_sliced(std::string_view name, bool begins_item);
  void gather(const Record& item);
  Result<> copy_in(const Record& item);
  void settle_restarts();
  void spoil(Error error);
  void deliver();
  void abandon();
  void report_broken(std::string_view name, Error error);

  std::uint64_t max_output_bytes_;
  std::optional<Draft> draft_;
  Naming naming_ = Naming::kUnknown;
  bool sliced_outputs_have_names_ = false;
  std::uint64_t suspected_losses_ = 0;  // Since the last dataset with items.
  std::uint64_t ends_of_sequence_ = 0;
  Verdicts verdicts_;  // Of the call under way.
};

}  // namespace npurig::tdt
