#include "emulator/device/dump_config.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "acl/error_codes/rt_error_codes.h"
#include "system/base/text.h"

namespace npurig::device {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string_view>;

constexpr int kDeepestNesting = 10;
constexpr std::size_t kLongestPathBytes = 512;
constexpr std::size_t kMostItems = 100;

// Empty if the key is absent.
Result<std::string> text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end()) return "";
  if (!found->is_string()) return fail("{} must be a string in double quotes", key);
  return found->get<std::string>();
}

Result<std::size_t> position_in(const Names& names, std::string_view key, std::string_view value) {
  const auto found = std::ranges::find(names, value);
  if (found == names.end())
    return fail("{} cannot be {}{}", key, quote(value), suggest(value, names));
  return found - names.begin();
}

void note_unknown_keys(const Json& object, const Names& known, DumpConfig& config) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(known, key) != 0 || config.unknown_keys.size() == kMostItems) continue;
    config.unknown_keys.push_back(
        fmt::format("the key {} is ignored{}", quote(key), suggest(key, known)));
  }
}

// The first name is the default.
Result<std::string_view> choice_at(const Json& object, const char* key, const Names& names) {
  NPURIG_ASSIGN(const std::string value, text_at(object, key));
  if (!object.contains(key)) return names[0];
  NPURIG_ASSIGN(const std::size_t position, position_in(names, key, value));
  return names[position];
}

// Empty if the key is absent.
Result<std::vector<const Json*>> list_at(const Json& object, const char* key, Json::value_t type) {
  std::vector<const Json*> items;
  const auto found = object.find(key);
  if (found == object.end()) return items;
  if (!found->is_array() ||
      !std::ranges::all_of(*found, [&](const Json& item) { return item.type() == type; })) {
    return fail("{} must be a list of {}", key,
                type == Json::value_t::string ? "strings" : "objects");
  }
  for (const Json& item : *found) items.push_back(&item);
  return items;
}

Result<std::vector<std::string>> texts_at(const Json& object, const char* key) {
  NPURIG_TRY(list_at(object, key, Json::value_t::string));
  return object.value(key, std::vector<std::string>());
}

Result<std::vector<DumpConfig::Exclusion>> exclusions_at(const Json& entry, const char* key,
                                                         bool level_is_op) {
  NPURIG_ASSIGN(const auto items, list_at(entry, key, Json::value_t::object));
  if (items.size() > kMostItems) return fail("{} has more than {} entries", key, kMostItems);
  if (!items.empty() && !level_is_op) return fail("{} needs \"dump_level\": \"op\"", key);
  std::vector<DumpConfig::Exclusion> exclusions(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    NPURIG_ASSIGN(exclusions[i].name, text_at(*items[i], "name"));
    NPURIG_ASSIGN(exclusions[i].positions, texts_at(*items[i], "pos"));
  }
  return exclusions;
}

struct ListRules {
  bool single_op;
  bool watcher;
  bool level_is_op;
};

Result<DumpConfig::Selection> parse_selection(const Json& entry, const ListRules& rules) {
  DumpConfig::Selection selection;
  NPURIG_ASSIGN(selection.model, text_at(entry, "model_name"));
  NPURIG_ASSIGN(selection.layers, texts_at(entry, "layer"));
  if (!rules.single_op && ((entry.contains("model_name") && selection.model.empty()) ||
                           (entry.contains("layer") && selection.layers.empty()))) {
    return fail("model_name and layer must not be empty; leave them out to select all");
  }
  NPURIG_ASSIGN(const auto watched, texts_at(entry, "watcher_nodes"));
  if (watched.empty() == rules.watcher)
    return fail("watcher_nodes goes with the scene \"watcher\", and only with it");
  if (rules.watcher && entry.contains("model_name"))
    return fail("the scene \"watcher\" takes no model_name");
  NPURIG_ASSIGN(selection.excluded_types,
                exclusions_at(entry, "optype_blacklist", rules.level_is_op));
  NPURIG_ASSIGN(selection.excluded_names,
                exclusions_at(entry, "opname_blacklist", rules.level_is_op));
  NPURIG_ASSIGN(const auto ranges, list_at(entry, "opname_range", Json::value_t::object));
  for (const Json* range : ranges) {
    NPURIG_ASSIGN(std::string begin, text_at(*range, "begin"));
    NPURIG_ASSIGN(std::string end, text_at(*range, "end"));
    if (begin.empty() || end.empty() || selection.model.empty() || !rules.level_is_op) {
      return fail("opname_range needs a begin, an end, a model_name and \"dump_level\": \"op\"");
    }
    selection.ranges.emplace_back(std::move(begin), std::move(end));
  }
  return selection;
}

Result<> parse_steps_and_statistics(const Json& dump, DumpConfig& config) {
  NPURIG_ASSIGN(const std::string steps, text_at(dump, "dump_step"));
  if (steps.find_first_not_of("0123456789|-") != std::string::npos ||
      std::cmp_greater_equal(std::ranges::count(steps, '|'), kMostItems)) {
    return fail("dump_step takes at most {} items such as \"0|5|10-20\", with no blanks, not {}",
                kMostItems, quote(steps));
  }
  const Result<StepList> list = StepList::parse(steps);
  if (!list) return fail_in("dump_step", list.error());
  config.steps = *list;

  NPURIG_ASSIGN(const auto chosen, texts_at(dump, "dump_stats"));
  if (dump.contains("dump_stats") && (chosen.empty() || !config.statistics)) {
    return fail("dump_stats must not be empty, and needs \"dump_data\": \"stats\"");
  }
  const Names names{"Max", "Min", "Avg", "Nan", "Negative Inf", "Positive Inf", "L2norm"};
  for (const std::string& name : chosen) NPURIG_TRY(position_in(names, "dump_stats", name));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::find(chosen, names[i]) != chosen.end())
      config.chosen_statistics.push_back(static_cast<Statistic>(i));
  }
  return {};
}

Result<std::string> parse_path(const Json& dump, bool is_needed) {
  NPURIG_ASSIGN(std::string path, text_at(dump, "dump_path"));
  if ((path.empty() && is_needed) || path.size() > kLongestPathBytes ||
      path.find('\0') != std::string::npos) {
    return fail("dump_path must name a folder, in at most {} bytes", kLongestPathBytes);
  }
  const std::size_t colon = path.find(':');
  in_addr address{};
  if (colon != std::string::npos &&
      inet_pton(AF_INET, path.substr(0, colon).c_str(), &address) == 1) {
    path.erase(0, colon + 1);
  }
  return path;
}

Result<> parse_dump(const Json& dump, DumpConfig& config) {
  if (!dump.is_object()) return fail("it must be an object");
  note_unknown_keys(
      dump,
      {"dump_path", "dump_mode", "dump_op_switch", "dump_debug", "dump_data", "dump_stats",
       "dump_level", "dump_step", "dump_kernel_data", "dump_scene", "dump_list"},
      config);
  NPURIG_ASSIGN(const auto mode, choice_at(dump, "dump_mode", {"output", "input", "all"}));
  NPURIG_ASSIGN(const auto op_switch, choice_at(dump, "dump_op_switch", {"off", "on"}));
  NPURIG_ASSIGN(const auto debug, choice_at(dump, "dump_debug", {"off", "on"}));
  NPURIG_ASSIGN(const auto data, choice_at(dump, "dump_data", {"tensor", "stats"}));
  NPURIG_ASSIGN(const auto level, choice_at(dump, "dump_level", {"all", "op", "kernel"}));
  NPURIG_ASSIGN(const auto scene,
                choice_at(dump, "dump_scene",
                          {"", "lite_exception", "aic_err_brief_dump", "aic_err_norm_dump",
                           "aic_err_detail_dump", "watcher"}));
  const ListRules rules{
      .single_op = op_switch == "on", .watcher = scene == "watcher", .level_is_op = level == "op"};
  config.overflow_only = debug == "on";
  config.inputs = mode != "output" || config.overflow_only;
  config.outputs = mode != "input" || config.overflow_only;
  config.statistics = data == "stats" && !config.overflow_only;
  if (std::ranges::count(std::array{rules.single_op, config.overflow_only, !scene.empty()}, true) >
      1) {
    return fail("only one of dump_op_switch, dump_debug and dump_scene can be on");
  }
  if (rules.watcher && mode != "output")
    return fail("the scene \"watcher\" needs \"dump_mode\": \"output\"");
  NPURIG_ASSIGN(config.path, parse_path(dump, scene.empty() || rules.watcher));
  if (!config.overflow_only) {
    NPURIG_TRY(parse_steps_and_statistics(dump, config));
    NPURIG_ASSIGN(const auto entries, list_at(dump, "dump_list", Json::value_t::object));
    for (const Json* entry : entries) {
      NPURIG_ASSIGN(config.selections.emplace_back(), parse_selection(*entry, rules));
      note_unknown_keys(*entry,
                        {"model_name", "layer", "watcher_nodes", "optype_blacklist",
                         "opname_blacklist", "opname_range"},
                        config);
    }
  }
  config.is_on =
      !config.selections.empty() || rules.single_op || config.overflow_only || !scene.empty();
  if (!scene.empty()) config.selections.clear();
  for (const char* key : {"dump_scene", "dump_kernel_data"}) {
    if (dump.contains(key)) config.unmodelled.emplace_back(key);
  }
  return {};
}

// Counted before parsing, as the vendor does, so that no text can exhaust the stack.
bool nests_too_deeply(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') in_string = !in_string;
    if (in_string && json[i] == '\\') ++i;
    if (!in_string && (json[i] == '{' || json[i] == '[') && ++depth > kDeepestNesting) return true;
    if (!in_string && (json[i] == '}' || json[i] == ']') && depth > 0) --depth;
  }
  return false;
}

std::string without_prefix(const Json::exception& error) {
  const std::string_view text = error.what();
  return printable(text.substr(text.find("] ") + 2, 300));
}

}  // namespace

Result<DumpConfig> parse_dump_config(std::string_view json, int syntax_code) {
  DumpConfig config;
  if (json.empty()) return config;
  if (nests_too_deeply(json))
    return Failure(Error{"it is nested more than 10 deep", ACL_ERROR_PARSE_FILE});
  if (json.find('\0') != std::string_view::npos)
    return Failure(Error{"it is not UTF-8 text (UTF-16, perhaps)", syntax_code});
  Json root;
  try {
    root = Json::parse(json);
  } catch (const Json::parse_error& error) {
    const std::optional advice =
        explain_stray_character(json.substr(std::min(error.byte - 1, json.size())));
    const std::string text = without_prefix(error);
    const bool is_in_string = text.find("invalid string") != std::string::npos;
    return Failure(
        Error{advice && !is_in_string ? text.substr(0, text.find(": ") + 2) + *advice : text,
              syntax_code});
  } catch (const Json::exception& error) {
    return Failure(Error{without_prefix(error), syntax_code});
  }
  if (!root.is_object()) return Failure(Error{"it must hold one object", syntax_code});
  for (const auto& [key, value] : root.items()) {
    if (value.empty()) continue;
    if (key != "dump") {
      config.unmodelled.push_back(key);
    } else if (const Result<> parsed = parse_dump(value, config); !parsed) {
      return Failure(
          Error{"in \"dump\": " + parsed.error().message, ACL_ERROR_INVALID_DUMP_CONFIG});
    }
  }
  return config;
}

}  // namespace npurig::device
