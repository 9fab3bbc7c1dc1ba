// What the themes of generated scenarios write with.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <span>
#include <string>

#include "scenarios/search/plan.h"

namespace npurig::search {

// Hands out one set of choices in turn. Past the last it gives the plainest.
class Picker {
 public:
  explicit Picker(const Choices& choices) : rest_(choices) {}

  unsigned below(std::size_t count);
  bool one_in(unsigned count) { return below(count) == count - 1; }
  template <class T>
  T among(std::initializer_list<T> options) {
    return std::data(options)[below(options.size())];
  }

 private:
  std::span<const std::uint8_t> rest_;
};

class Lines {
 public:
  explicit Lines(std::string start) : start_(std::move(start)) {}

  // Adds a block with these fields.
  template <class... Args>
  void add(fmt::format_string<Args...> fields, Args&&... args) {
    text_ += fmt::format("{} {{ {} }}\n", start_, fmt::format(fields, std::forward<Args>(args)...));
  }
  void append(const Lines& other) { text_ += other.text_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string start_;
  std::string text_;
};

inline Lines steps() { return Lines("  step"); }

// One part of a scenario. It has a device of its own, and names that end in that device's number.
class Draft {
 public:
  Draft(unsigned own, unsigned count) : device(own), device_count(count) {}

  [[nodiscard]] std::string name(std::string_view word) const {
    return fmt::format("{}{}", word, device);
  }
  // These give the steps of a new actor, and the ops of a new model.
  Lines& actor(std::string_view word, std::string_view fields = "");
  Lines& model(std::string_view word);
  // A rule for this part's actor of that name, or else for its device.
  void fault(std::string_view actor, const std::string& fields);

  [[nodiscard]] std::string text() const;

  const unsigned device;
  const unsigned device_count;
  Lines faults{"fault"};
  Lines checks{"expect"};

 private:
  std::deque<std::pair<std::string, Lines>> blocks_;
};

struct Sample {
  std::string text;  // The fields of a tensor block.
  std::string_view type;
};
// A tensor of any common type, and of any shape from empty to a few KiB.
Sample any_tensor(Picker& pick);

using Moves = std::span<const Choices>;
using Theme = void (*)(Draft& draft, Picker setting, Moves moves);

void receive_outputs(Draft& draft, Picker setting, Moves moves);
void cut_receiving_short(Draft& draft, Picker setting, Moves moves);
void write_outputs_to_files(Draft& draft, Picker setting, Moves moves);
void feed_a_model(Draft& draft, Picker setting, Moves moves);
void pass_bytes_through_a_queue(Draft& draft, Picker setting, Moves moves);
void dump_functions(Draft& draft, Picker setting, Moves moves);
void dump_ops(Draft& draft, Picker setting, Moves moves);
void watch_a_dump(Draft& draft, Picker setting, Moves moves);
void control_profiling(Draft& draft, Picker setting, Moves moves);
void collect_profiles(Draft& draft, Picker setting, Moves moves);

}  // namespace npurig::search
