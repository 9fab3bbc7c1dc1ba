#include "scenarios/search/draft.h"

#include <algorithm>

namespace npurig::search {
namespace {

// Those with more to get wrong come more often.
constexpr auto kThemes = std::to_array<Theme>(
    {receive_outputs, receive_outputs, receive_outputs, receive_outputs, cut_receiving_short,
     write_outputs_to_files, write_outputs_to_files, feed_a_model, pass_bytes_through_a_queue,
     dump_functions, dump_functions, dump_ops, watch_a_dump, watch_a_dump, control_profiling,
     control_profiling, collect_profiles});

}  // namespace

unsigned Picker::below(std::size_t count) {
  if (rest_.empty()) return 0;
  const unsigned choice = rest_.front();
  rest_ = rest_.subspan(1);
  return static_cast<unsigned>(choice % count);
}

Lines& Draft::actor(std::string_view word, std::string_view fields) {
  std::string heading = fmt::format("actor {{\n  name: \"{}\"", name(word));
  if (device != 0) heading += fmt::format(" device: {}", device);
  return blocks_
      .emplace_back(fmt::format("{}{}{}\n", heading, fields.empty() ? "" : " ", fields), steps())
      .second;
}

Lines& Draft::model(std::string_view word) {
  return blocks_
      .emplace_back(fmt::format("model {{\n  name: \"{}\" id: {}\n", name(word), device),
                    Lines("  op"))
      .second;
}

void Draft::fault(std::string_view actor, const std::string& fields) {
  faults.add("{} {}", fields,
             actor.empty() ? fmt::format("device: {}", device)
                           : fmt::format("actor: \"{}\"", name(actor)));
}

std::string Draft::text() const {
  std::string text;
  for (const auto& [heading, lines] : blocks_)
    text += fmt::format("\n{}{}}}\n", heading, lines.text());
  return text + faults.text() + checks.text();
}

Sample any_tensor(Picker& pick) {
  const auto [field, type] =
      pick.among<std::pair<std::string_view, std::string_view>>({{"FLOAT32", "float32"},
                                                                 {"FLOAT16", "float16"},
                                                                 {"BFLOAT16", "bfloat16"},
                                                                 {"FLOAT64", "float64"},
                                                                 {"INT8", "int8"},
                                                                 {"INT64", "int64"},
                                                                 {"UINT16", "uint16"},
                                                                 {"BOOL", "bool"},
                                                                 {"COMPLEX64", "complex64"}});
  const unsigned choice = pick.below(256);
  constexpr std::array kShapes = {"",     "3",       "1",   "2, 3",      "0",
                                  "2, 0", "2, 3, 4", "700", "1, 1, 5, 1"};
  return {fmt::format("dtype: {} shape: [{}] random_seed: {}", field,
                      kShapes.at(choice % kShapes.size()), choice),
          type};
}

std::string render(const Plan& plan) {
  std::vector<Moves> parts;
  for (const Part& part : plan) {
    if (!part.empty() && parts.size() < kMostParts)
      parts.push_back(Moves(part).first(std::min(part.size(), kMostMoves + 1)));
  }
  static constexpr Choices kPlainest{};
  if (parts.empty()) parts.emplace_back(&kPlainest, 1);
  // The last device is idle, so that a part can name one that is not its own.
  const auto device_count = static_cast<unsigned>(parts.size() + 1);
  std::string text = fmt::format("device {{ count: {} }}\n", device_count);
  for (unsigned device = 0; device < parts.size(); ++device) {
    Draft draft(device, device_count);
    Picker setting(parts[device].front());
    const Theme theme = kThemes.at(setting.below(kThemes.size()));
    // Every theme needs a move.
    theme(draft, setting,
          parts[device].size() > 1 ? parts[device].subspan(1) : Moves(&kPlainest, 1));
    text += draft.text();
  }
  return text;
}

Plan plan_from_bytes(std::span<const std::uint8_t> bytes) {
  Plan plan(1);
  // Each set of choices has a byte before it, which now and then starts a new part.
  for (; bytes.size() > sizeof(Choices); bytes = bytes.subspan(1 + sizeof(Choices))) {
    if (bytes[0] >= 0xF0) plan.emplace_back();
    std::ranges::copy(bytes.subspan(1, sizeof(Choices)), plan.back().emplace_back().begin());
  }
  return plan;
}

}  // namespace npurig::search
