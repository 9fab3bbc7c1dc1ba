#include "system/tdt/assembler.h"

#include <algorithm>
#include <new>
#include <utility>

#include "system/base/text.h"

namespace npurig::tdt {
namespace {

constexpr const char* kNoEnd = "its last item is missing";
constexpr const char* kAfterLoss = "an entry was lost that may have been a part of it";

bool is_whole(const Record& item) { return item.kind == ItemKind::kTensor; }

bool is_sliced(const Record& item) {
  return item.kind == ItemKind::kSlice || item.kind == ItemKind::kEnd;
}

}  // namespace

Verdicts Assembler::add(std::string_view name, std::span<const Record> items) {
  const auto end = std::ranges::find(items, ItemKind::kEndOfSequence, &Record::kind);
  if (end != items.end()) ++ends_of_sequence_;
  items = {items.begin(), end};
  if (items.empty()) return {};

  const bool sliced = std::ranges::any_of(items, is_sliced);
  const bool whole = !sliced && std::ranges::any_of(items, is_whole);
  // A dataset of only abnormal items does not show which kind of output it is from.
  const bool fits_draft = draft_ && (name.empty() || name == draft_->name);
  if (sliced || (!whole && fits_draft)) {
    add_sliced(name, items);
    suspected_losses_ = 0;
  } else {
    add_whole(name, items);
    suspected_losses_ = whole ? 0 : 1;
  }
  return std::exchange(verdicts_, {});
}

Verdicts Assembler::lose_entry() {
  ++suspected_losses_;
  // It takes a full round of losses to arrive at the expected slice id in another tensor.
  if (draft_ && (!draft_->next_item || suspected_losses_ >= draft_->next_item->slice_count())) {
    spoil({.message = kAfterLoss});
  }
  return std::exchange(verdicts_, {});
}

Verdicts Assembler::finish() {
  abandon();
  return std::exchange(verdicts_, {});
}

void Assembler::add_whole(std::string_view name, std::span<const Record> items) {
  abandon();
  draft_ = Draft{.name = std::string(name)};
  for (Record item : items) {
    item.slice_count = 0;  // The slice fields mean something only in the sliced kinds.
    gather(item);
  }
  deliver();
}

void Assembler::add_sliced(std::string_view name, std::span<const Record> items) {
  const Record& first = items.front();
  const bool begins_item = !is_sliced(first) || first.slice_count == 0 || first.slice_id == 0;
  if (!name.empty()) sliced_outputs_have_names_ = true;
  if (!name.empty() && !begins_item) naming_ = Naming::kEvery;
  if (draft_ && (name.empty() || name == draft_->name)) {
    continue_sliced(name, begins_item);
  } else {
    start_sliced(name);
  }

  while (!items.empty()) {
    const Record& item = items.front();
    items = items.subspan(1);
    if (is_whole(item)) spoil({.message = "it mixes whole and sliced items"});
    gather(item);
    if (item.kind != ItemKind::kEnd) continue;
    deliver();
    if (!items.empty()) {
      const std::string surplus = count_of(items.size(), "item");
      report_broken(name, {.message = fmt::format("{} came after the end of an output", surplus)});
    }
    return;
  }
}

void Assembler::start_sliced(std::string_view name) {
  // The missing end of an unfinished output accounts for one lost entry.
  const bool may_lack_start = suspected_losses_ > (draft_ ? 1U : 0U);
  abandon();
  draft_ = Draft{.name = std::string(name), .may_lack_start = may_lack_start};
  if (!name.empty()) return;
  if (sliced_outputs_have_names_) {
    spoil({.message = "its first entry is missing: it has no name, unlike earlier sliced outputs"});
  } else if (may_lack_start) {
    spoil({.message = kAfterLoss});
  }
}

void Assembler::continue_sliced(std::string_view name, bool begins_item) {
  if (draft_->name.empty()) return;
  if (name.empty()) {
    naming_ = Naming::kFirst;
    settle_restarts();
  } else if (begins_item) {
    if (draft_->next_item) spoil(draft_->next_item->missing_slice());
    if (!draft_->skipping) ++draft_->unreported_before_restart;
    draft_->skipping = false;
    draft_->items_before_restart = draft_->items.size();
  }
}

void Assembler::gather(const Record& item) {
  if (draft_->skipping) return;
  try {
    if (auto copied = copy_in(item); !copied) spoil(std::move(copied).error());
  } catch (const std::bad_alloc&) {
    spoil({.message = "there is not enough memory for it"});
  }
}

Result<> Assembler::copy_in(const Record& item) {
  if (item.kind == ItemKind::kAbnormal) return fail("the device marked an item as abnormal");
  if (!is_whole(item) && !is_sliced(item)) {
    return fail("an item is of the unknown kind {}", static_cast<std::int32_t>(item.kind));
  }
  Draft& draft = *draft_;
  if (draft.next_item) {
    NPURIG_TRY(draft.next_item->add(item));
  } else {
    if (draft.items.size() == kMaxOutputItems) {
      return fail("it has more than {} items, which is the limit", kMaxOutputItems);
    }
    NPURIG_ASSIGN(draft.next_item, ItemBuilder::start(item, max_output_bytes_ - draft.item_bytes));
  }
  if (draft.next_item->complete()) {
    ItemBuilder builder = *std::exchange(draft.next_item, std::nullopt);
    draft.item_bytes += draft.items.emplace_back(std::move(builder).take()).data.size();
  }
  return {};
}

// If names mark starts, then only what came since the last name is one output, and it has its
// start.
void Assembler::settle_restarts() {
  Draft& draft = *draft_;
  if (naming_ != Naming::kFirst || draft.name.empty()) return;
  for (; draft.unreported_before_restart > 0; --draft.unreported_before_restart) {
    report_broken(draft.name, {.message = kNoEnd});
  }
  const auto count = static_cast<std::ptrdiff_t>(std::exchange(draft.items_before_restart, 0));
  for (const Tensor& item : std::span(draft.items).first(count)) {
    draft.item_bytes -= item.data.size();
  }
  draft.items.erase(draft.items.begin(), draft.items.begin() + count);
  draft.may_lack_start = false;
  draft.reported = draft.skipping;
}

// Frees what was gathered, and skips what follows. Only the first damage to a draft is reported.
void Assembler::spoil(Error error) {
  if (draft_->skipping) return;
  settle_restarts();
  if (draft_->reported) {
    ++draft_->unreported_before_restart;
  } else {
    report_broken(draft_->name, std::move(error));
  }
  *draft_ = Draft{.name = std::move(draft_->name),
                  .unreported_before_restart = draft_->unreported_before_restart,
                  .reported = true,
                  .skipping = true};
}

void Assembler::deliver() {
  settle_restarts();
  if (draft_->next_item) spoil(draft_->next_item->missing_slice());
  if (draft_->may_lack_start) spoil({.message = kAfterLoss});
  if (!draft_->reported) {
    verdicts_.emplace_back(
        Output{.name = std::move(draft_->name), .items = std::move(draft_->items)});
  }
  draft_.reset();
}

void Assembler::abandon() {
  if (!draft_) return;
  spoil(draft_->next_item ? draft_->next_item->missing_slice() : Error{.message = kNoEnd});
  draft_.reset();
}

void Assembler::report_broken(std::string_view name, Error error) {
  verdicts_.emplace_back(tl::unexpect,
                         BrokenOutput{.name = std::string(name), .error = std::move(error)});
}

}  // namespace npurig::tdt
