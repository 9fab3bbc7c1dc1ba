// The only file that sees RapidCheck, whose headers are slow to compile.
#include <rapidcheck.h>

#include "scenarios/search/plan.h"

namespace npurig::search {
namespace {

template <class Element>
rc::Gen<std::vector<Element>> some(std::size_t most, const rc::Gen<Element>& element) {
  return rc::gen::resize(static_cast<int>(most), rc::gen::container<std::vector<Element>>(element));
}

rc::Shrinkable<Plan> shrinkable(std::uint64_t seed) {
  // A choice is taken modulo some count, so only the first few values are any plainer.
  const auto choice = rc::gen::shrink(
      rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint8_t>())),
      [](std::uint8_t value) {
        return rc::seq::range<std::uint8_t>(0, std::min<std::uint8_t>(value, 2));
      });
  const auto choices = rc::gen::container<Choices>(choice);
  const auto part = rc::gen::apply(
      [](Part moves, const Choices& setting) {
        moves.insert(moves.begin(), setting);
        return moves;
      },
      some(kMostMoves, choices), choices);
  // Most runs have one part, which makes them quick, and some have several side by side.
  return rc::gen::nonEmpty(some(seed % 4 == 0 ? kMostParts : 1, part))(rc::Random(seed));
}

}  // namespace

Plan generate(std::uint64_t seed) { return shrinkable(seed).value(); }

Plan shrink_plan(std::uint64_t seed, const std::function<bool(const Plan&)>& still_fails) {
  return rc::shrinkable::findLocalMin(shrinkable(seed), still_fails).first;
}

}  // namespace npurig::search
