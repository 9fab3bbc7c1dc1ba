// Text for messages and files, and the parts that text is read in.
#pragma once

#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npurig {

// Valid UTF-8 that is safe on a terminal and in XML: control characters other than line feed and
// tab, and bytes that are not UTF-8, become \xNN.
std::string printable(std::string_view text);

// `text` in double quotes, printable, on one line, and cut to a length that suits a message.
std::string quote(std::string_view text);

// As one cell of CSV: in quotes if it needs them.
std::string csv_quoted(std::string_view text);

// Printable, and as one cell of CSV. Where a spreadsheet would see a formula, an apostrophe leads.
std::string text_cell(std::string_view text);

// Printable, and as a JSON string with its quotes.
std::string json_string(std::string_view text);

// "1 entry", "3 entries". The plural defaults to the singular and an s.
std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural = {});

// "250 us", "12.5 ms", "3600 s".
std::string describe_duration(std::chrono::nanoseconds duration);

// The candidate that `word` is most likely a slip for, or empty if none is near.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

// The end of a message about an unknown name: "; did you mean ...?", or else the names that are
// known if they are few, or else nothing.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

// Advice on the character that starts `text`, if it is not ASCII and so is out of place in a file's
// syntax. An input method types such punctuation, and some of it cannot be seen.
std::optional<std::string> explain_stray_character(std::string_view text);

// The number that is all of `text`, with no sign but "-" and no space.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  if (error != std::errc() || end != std::to_address(text.end())) return std::nullopt;
  return number;
}

// Always at least one part.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace npurig
