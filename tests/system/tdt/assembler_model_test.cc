// Reassembly against a plain model: the list of outputs that were sent, and which lost an entry.
#include <rapidcheck/state.h>

#include "system/tdt/assembler.h"
#include "tests/support/checks.h"
#include "tests/system/tdt/outputs.h"

namespace npurig::test {
namespace {

constexpr std::uint64_t kSliceBytes = 4;

std::size_t pick(std::size_t from, std::size_t below) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(from, below));
}

// Each item takes one to three slices. So few forms make neighbouring items look alike.
std::vector<std::size_t> pick_item_sizes(std::size_t fewest) {
  std::vector<std::size_t> sizes(pick(fewest, 4));
  for (std::size_t& size : sizes) size = kSliceBytes * pick(0, 4);
  return sizes;
}

tdt::Output make_output(std::string name, std::span<const std::size_t> sizes, std::uint64_t seed) {
  tdt::Output output{.name = std::move(name)};
  for (const std::size_t size : sizes) {
    Tensor item = random_tensor(DataType::kUint8, {static_cast<std::int64_t>(size)},
                                (8 * seed) + output.items.size());
    const bool as_string = output.items.size() == 1;
    output.items.push_back(as_string ? text_item(text_of(item.data.view())) : std::move(item));
  }
  return output;
}

struct Model {
  NamedIn naming = NamedIn::kFirstEntry;
  bool last_was_damaged = false;
  Lines verdicts;

  // Only a device that names just the first entry can repeat a name and keep outputs apart.
  [[nodiscard]] tdt::Output next_output(std::span<const std::size_t> sizes) const {
    const std::size_t number = naming == NamedIn::kFirstEntry ? 0 : verdicts.size();
    return make_output(fmt::format("n{}", number), sizes, verdicts.size());
  }
};

struct System {
  tdt::Assembler assembler{1 << 20};
  Lines verdicts;

  void note(const tdt::Verdicts& more) {
    for (const auto& verdict : more) verdicts.push_back(verdict ? spell(*verdict) : "broken");
  }
};

using Command = rc::state::Command<Model, System>;

struct SendGood : Command {
  std::vector<std::size_t> sizes = pick_item_sizes(1);
  std::uint64_t slice_bytes = pick(0, 4) == 0 ? 0 : kSliceBytes;

  void apply(Model& model) const override {
    model.verdicts.push_back(spell(model.next_output(sizes)));
    model.last_was_damaged = false;
  }

  void run(const Model& model, System& system) const override {
    const tdt::Output output = model.next_output(sizes);
    for (const Entry& entry : entries_of(output, slice_bytes, model.naming)) {
      system.note(feed(system.assembler, entry));
    }
    RC_ASSERT(system.verdicts == nextState(model).verdicts);
    RC_ASSERT(!system.assembler.half_built());
  }

  void show(std::ostream& stream) const override {
    stream << "send " << rc::toString(sizes) << " in slices of " << slice_bytes;
  }
};

struct SendDamaged : Command {
  std::vector<std::size_t> sizes = pick_item_sizes(2);
  std::size_t lost = pick(0, 72);  // Taken modulo the number of entries.
  bool announced = pick(0, 2) == 0;

  // Two damaged outputs in a row can look like one.
  void checkPreconditions(const Model& model) const override { RC_PRE(!model.last_was_damaged); }

  void apply(Model& model) const override {
    model.verdicts.emplace_back("broken");
    model.last_was_damaged = true;
  }

  void run(const Model& model, System& system) const override {
    const tdt::Output output = model.next_output(sizes);
    const auto entries = entries_of(output, kSliceBytes, model.naming);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const bool leaves_a_trace = entries[i].back().slice_count != 0 || i + 1 == entries.size() ||
                                  (i == 0 && model.naming == NamedIn::kFirstEntry);
      if (i != lost % entries.size()) {
        system.note(feed(system.assembler, entries[i]));
      } else if (announced || !leaves_a_trace) {
        system.note(system.assembler.lose_entry());
      }
    }
    // The report may wait for the next output.
    RC_ASSERT(system.verdicts == model.verdicts || system.verdicts == nextState(model).verdicts);
  }

  void show(std::ostream& stream) const override {
    stream << "send " << rc::toString(sizes) << " without entry " << lost
           << (announced ? ", announced" : "");
  }
};

struct SendNoItems : Command {
  void run(const Model& /*model*/, System& system) const override {
    RC_ASSERT(feed(system.assembler, {tdt::Record::of_name("other")}).empty());
    RC_ASSERT(feed(system.assembler, {{.kind = tdt::ItemKind::kEndOfSequence}}).empty());
  }

  void show(std::ostream& stream) const override { stream << "send datasets with no items"; }
};

TEST(AssemblerModel, DamagedOutputsAreReportedOnceAndAllOthersArrive) {
  for (const NamedIn naming : {NamedIn::kFirstEntry, NamedIn::kEveryEntry}) {
    check_property([naming] {
      System system;
      // One sound output shows the assembler how this device names its entries.
      const tdt::Output sample = output_of("sample", text_item("two parts"));
      for (const Entry& entry : entries_of(sample, kSliceBytes, naming)) {
        feed(system.assembler, entry);
      }
      rc::state::check(Model{.naming = naming}, system,
                       rc::state::gen::execOneOfWithArgs<SendGood, SendDamaged, SendNoItems>());
    });
  }
}

TEST(AssemblerModel, WhateverLossesAreAnnouncedOnlyWhatWasSentIsDelivered) {
  check_property([] {
    const NamedIn naming = pick(0, 2) == 0 ? NamedIn::kFirstEntry : NamedIn::kEveryEntry;
    const std::size_t names = pick(0, 3);
    System system;
    Lines intact;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      const std::string name = names == 0 ? "" : fmt::format("n{}", pick(0, names));
      const tdt::Output output = make_output(name, pick_item_sizes(1), seed);
      intact.push_back(spell(output));
      bool damaged = false;
      for (const Entry& entry : entries_of(output, kSliceBytes, naming)) {
        const bool lost = pick(0, 5) == 0;
        damaged = damaged || lost;
        system.note(lost ? system.assembler.lose_entry() : feed(system.assembler, entry));
      }
      if (damaged) intact.pop_back();
    }
    std::erase(system.verdicts, "broken");
    auto next = intact.begin();
    for (const std::string& delivered : system.verdicts) {
      next = std::find(next, intact.end(), delivered);
      RC_ASSERT(std::distance(next, intact.end()) > 0);
      ++next;
    }
  });
}

}  // namespace
}  // namespace npurig::test
