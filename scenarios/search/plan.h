// Generated scenarios. A plan is only numbers, any of which are allowed, and each plan stands for a
// scenario that correct software passes on every seed. So shrinking a plan keeps the expectations
// of its scenario true.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace npurig::search {

// Each is taken modulo the number of options, of which the first is the plainest.
using Choices = std::array<std::uint8_t, 10>;

// The work on one device: the first choices pick a theme and its setting, and the rest are moves.
using Part = std::vector<Choices>;
using Plan = std::vector<Part>;

constexpr std::size_t kMostParts = 3;
constexpr std::size_t kMostMoves = 12;

// The text of its scenario. It passes over empty parts, and what is past the limits above.
std::string render(const Plan& plan);

// For fuzzers: any bytes make a plan.
Plan plan_from_bytes(std::span<const std::uint8_t> bytes);

// The plan of one run of an exploration.
Plan generate(std::uint64_t seed);

// Goes from the plan of `seed` to ever smaller ones that `still_fails` accepts, and gives the last.
Plan shrink_plan(std::uint64_t seed, const std::function<bool(const Plan&)>& still_fails);

}  // namespace npurig::search
