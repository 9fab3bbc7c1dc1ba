#include "system/debugger/names.h"

#include <algorithm>
#include <cctype>

#include "system/base/text.h"
#include "system/tensor/data_type.h"

namespace npurig::debugger {
namespace {

using Parts = std::span<const std::string_view>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kDateDigits = 14;  // YYYYMMDDhhmmss.

std::optional<std::uint32_t> id_in(std::string_view text) { return number_in<std::uint32_t>(text); }

// The text from the first part to the last, with what separated them. Requires: a part.
std::string_view joined(Parts parts) { return {parts.front().begin(), parts.back().end()}; }

// rank_<n>/<net>/<graph>/<iteration, init or constants>, or rank_<n>/debug_files/<iteration>.
std::optional<Place> mindspore_place(Parts parts) {
  const std::size_t depth = parts.size() >= 3 && parts[parts.size() - 2] == "debug_files" ? 3 : 4;
  if (parts.size() < depth) return std::nullopt;
  const Parts last = parts.last(depth);
  const std::optional rank = last[0].starts_with("rank_") ? id_in(last[0].substr(5)) : std::nullopt;
  if (!rank) return std::nullopt;
  Place place{.rank = *rank, .graph = std::nullopt, .is_leaf = true};
  place.rank_folder = joined(parts.first(parts.size() - depth + 1));
  if (depth == 4) {
    place.net = last[1];
    place.graph = id_in(last[2]);
    if (!place.graph) return std::nullopt;
  }
  if (last.back() == "init" || last.back() == "constants") {
    place.stage = last.back() == "init" ? Stage::kInit : Stage::kConstants;
    return place;
  }
  const std::optional iteration = id_in(last.back());
  if (!iteration) return std::nullopt;
  place.iteration = *iteration;
  return place;
}

// <device>[/<model name>][/<model id>][/<step>], which is what follows the date of an op dump.
std::optional<Place> device_place(Parts parts) {
  if (parts.empty() || !id_in(parts[0])) return std::nullopt;
  Place place{.rank = *id_in(parts[0])};
  parts = parts.subspan(1);
  if (parts.size() == 3 || (!parts.empty() && !id_in(parts[0]))) {
    place.net = parts[0];
    parts = parts.subspan(1);
  }
  const auto is_number = [](std::string_view part) { return id_in(part).has_value(); };
  if (parts.size() > 2 || !std::ranges::all_of(parts, is_number)) return std::nullopt;
  if (parts.size() == 2 || (parts.size() == 1 && !place.net.empty())) {
    place.graph = id_in(parts[0]);
    place.is_leaf = parts.size() == 2;
    parts = parts.subspan(1);
  }
  if (!parts.empty()) place.iteration = *id_in(parts[0]);
  return place;
}

// Puts "{<mark>}" back for each word "<mark><number>", and returns the last number.
std::optional<std::uint32_t> take_mark(std::string& name, std::string_view mark) {
  std::optional<std::uint32_t> found;
  for (std::size_t at = 0; (at = name.find(mark, at)) != std::string::npos; at += mark.size()) {
    if (at > 0 && std::isalpha(static_cast<unsigned char>(name[at - 1])) != 0) continue;
    const std::size_t start = at + mark.size();
    const std::size_t end = std::min(name.find_first_not_of(kDigits, start), name.size());
    const std::optional number = id_in(std::string_view(name).substr(start, end - start));
    if (!number) continue;
    found = number;
    name.replace(at, end - at, fmt::format("{{{}}}", mark));
  }
  return found;
}

// TDT writes <name>_<type>_<sequence number>, and a type's name can hold a "_" itself.
FileName parse_loose_name(std::string_view folder, std::string_view stem) {
  FileName file{.kind = FileKind::kLooseNpy};
  const std::vector words = split(stem, '_');
  const std::optional sequence = number_in<std::uint64_t>(words.back());
  for (std::size_t type_words = 1; sequence && type_words + 2 <= words.size(); ++type_words) {
    const std::size_t name_words = words.size() - type_words - 1;
    if (!data_type_from_name(joined(Parts(words).subspan(name_words, type_words)))) continue;
    stem = joined(Parts(words).first(name_words));
    file.time = *sequence;
    break;
  }
  file.node = fmt::format("{}{}", folder, stem);
  file.rank = take_mark(file.node, "rank");
  file.iteration = take_mark(file.node, "step");
  return file;
}

// <type>.<name>.<task>.<stream>.<time>. A time that is no number counts as 0.
std::optional<FileName> parse_op_name(Parts fields) {
  if (fields.size() < 5) return std::nullopt;
  const Parts numbers = fields.last(3);
  const std::optional task = number_in<std::uint64_t>(numbers[0]);
  const std::optional stream = number_in<std::uint64_t>(numbers[1]);
  if (!task || !stream) return std::nullopt;
  return FileName{.node = std::string(joined(fields.subspan(1, fields.size() - 4))),
                  .task = dump::TaskId{.task = *task, .stream = *stream},
                  .time = number_in<std::uint64_t>(numbers[2]).value_or(0)};
}

// The name of a raw file: an op's, or <op>.<time> from a UDF.
std::optional<FileName> parse_raw_name(Parts fields) {
  // An FFTS+ task adds .4.<context>.<thread>.<device> to a time, which is too long for an id.
  if (fields.size() >= 9 && fields.last(4)[0] == "4" && !id_in(fields.last(5)[0])) {
    fields = fields.first(fields.size() - 4);
  }
  const std::optional udf_time =
      fields.size() == 2 ? number_in<std::uint64_t>(fields[1]) : std::nullopt;
  return udf_time ? FileName{.node = std::string(fields[0]), .time = *udf_time}
                  : parse_op_name(fields);
}

// That name, then .<input or output>.<slot>, perhaps a format or a shape, and .npy.
std::optional<FileName> parse_npy_name(Parts fields) {
  for (const std::size_t count : {4U, 3U}) {
    if (fields.size() <= count) continue;
    const Parts last = fields.last(count);
    std::optional file = parse_raw_name(fields.first(fields.size() - count));
    const std::optional slot = id_in(last[1]);
    if (!file || !slot || (last[0] != "input" && last[0] != "output")) continue;
    file->kind = FileKind::kNpy;
    file->slot = *slot;
    file->is_output = last[0] == "output";
    return file;
  }
  return std::nullopt;
}

}  // namespace

Place place_of(std::string_view folder) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  const std::vector all = split(folder, '/');
  const Parts parts = all;
  if (std::optional place = mindspore_place(parts)) return *place;
  for (std::size_t depth = 1; depth <= 4 && depth < parts.size(); ++depth) {
    const std::string_view date = parts[parts.size() - depth - 1];
    if (date.size() != kDateDigits || !number_in<std::uint64_t>(date)) continue;
    if (std::optional place = device_place(parts.last(depth))) {
      place->date = date;
      return *place;
    }
  }
  // A UDF dump has no date, and an op's name where the model's would be.
  Place place = device_place(parts.last(parts.size() < 4 ? 0 : 4)).value_or(Place{});
  place.net.clear();
  return place;
}

FileName parse_file_name(std::string_view folder, std::string_view name) {
  const std::vector all = split(name, '.');
  const Parts fields = all;
  if (name.ends_with(".npy")) {
    if (std::optional file = parse_npy_name(fields)) return *std::move(file);
    return parse_loose_name(folder, name.substr(0, name.size() - 4));
  }
  // What `convert` makes of an overflow record ends in .output.<slot>.json.
  const std::size_t added = name.ends_with(".json") ? std::min<std::size_t>(3, fields.size()) : 0;
  FileName file = parse_raw_name(fields.first(fields.size() - added)).value_or(FileName{});
  file.node = flatten(file.node);
  if (name.starts_with(dump::kOverflowFilePrefix)) file.kind = FileKind::kOverflow;
  return file;
}

std::string_view without_scope(std::string_view node) { return node.substr(node.rfind('/') + 1); }

bool is_same_node(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

}  // namespace npurig::debugger
