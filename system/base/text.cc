#include "system/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <numeric>
#include <vector>

namespace npurig {
namespace {

constexpr std::size_t kLongestQuoteBytes = 300;
constexpr std::size_t kMostSuggestions = 32;

// Requires: `character` is one whole sequence of two or more bytes.
std::uint32_t code_point(std::string_view character) {
  std::uint32_t point = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const char next : character.substr(1)) point = point << 6 | (next & 0x3F);
  return point;
}

// The length of the printable character at the start of `text`, or 0 if there is none.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= 0x20 && lead != 0x7F) || lead == '\n' || lead == '\t' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  const auto continues = [](char next) { return (next & 0xC0) == 0x80; };
  if (!std::ranges::all_of(text.substr(1, length - 1), continues)) return 0;
  const std::uint32_t point = code_point(text.substr(0, length));
  const std::uint32_t lowest = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  const bool reserved = (point >= 0xD800 && point <= 0xDFFF) || (point | 1) == 0xFFFF;
  return point >= lowest && point <= 0x10FFFF && !reserved ? length : 0;
}

// Most names are such, and a table of millions of rows has time for no more than this look.
bool needs_no_escape(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != ','; });
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  if (needs_no_escape(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::optional<std::string> explain_stray_character(std::string_view text) {
  if (text.empty() || static_cast<unsigned char>(text[0]) < 0x80) return std::nullopt;
  const std::string_view character = text.substr(0, printable_length(text));
  if (character.empty()) return "this is not UTF-8; save the file as UTF-8";
  const std::uint32_t point = code_point(character);
  if (point == 0xA0 || point == 0x3000)
    return "this is a non-breaking or full-width space; use a plain one";
  if (point == 0xFEFF || (point >= 0x200B && point <= 0x200F) || point == 0x2060)
    return fmt::format("the invisible character U+{:04X} is here; delete it", point);
  return fmt::format("{} may stand only inside plain double quotes; punctuation must be ASCII",
                     character);
}

std::string quote(std::string_view text) {
  std::string escaped;
  for (const char c : text.substr(0, kLongestQuoteBytes)) {
    if (c == '"' || c == '\\' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return fmt::format("\"{}\"{}", printable(escaped), text.size() > kLongestQuoteBytes ? "..." : "");
}

std::string csv_quoted(std::string_view text) {
  if (needs_no_escape(text) || text.find_first_of(",\"\r\n") == std::string_view::npos)
    return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string text_cell(std::string_view text) {
  std::string cell = printable(text);
  if (text.substr(0, 1).find_first_of("=+-@\t\n") == 0) cell.insert(0, 1, '\'');
  return csv_quoted(cell);
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  if (needs_no_escape(text)) return std::move(quoted.append(text) += '"');
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\' || letter == '\n' || letter == '\t') quoted += '\\';
    quoted += letter == '\n' ? 'n' : letter == '\t' ? 't' : letter;
  }
  return quoted + '"';
}

std::string count_of(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", count, singular)
                        : fmt::format("{} {}", count, plural);
}

std::string describe_duration(std::chrono::nanoseconds duration) {
  const auto ns = static_cast<double>(duration.count());
  if (ns >= 1e9 || ns == 0) return fmt::format("{:.7g} s", ns / 1e9);
  return ns >= 1e6 ? fmt::format("{:.4g} ms", ns / 1e6) : fmt::format("{:.4g} us", ns / 1e3);
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string wanted = lower_case(word.substr(0, kLongestQuoteBytes));
  std::string_view best;
  std::size_t best_distance = (wanted.size() / 2) + 1;
  for (const std::string_view candidate : candidates) {
    const std::string offered = lower_case(candidate);
    std::size_t distance = edit_distance(wanted, offered);
    // A name with its prefix or suffix left out is as near as one with two typing slips.
    if (wanted.size() > 2 && offered.find(wanted) != std::string::npos) {
      distance = std::min<std::size_t>(distance, 2);
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  if (const std::string_view near = nearest(word, known); !near.empty()) {
    return fmt::format("; did you mean {}?", quote(near));
  }
  if (known.size() > kMostSuggestions) return "";
  std::string text;
  for (const std::string_view name : known)
    text += (text.empty() ? "; known are " : ", ") + quote(name);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(std::ranges::count(text, separator) + 1);
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

}  // namespace npurig
