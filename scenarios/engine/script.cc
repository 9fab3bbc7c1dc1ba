#include "scenarios/engine/script.h"

#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "scenarios/engine/validate.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestFileBytes = 16 << 20;

}  // namespace

std::string Script::name() const {
  return scenario.name().empty() ? fs::path(path).stem().string() : scenario.name();
}

Result<std::unique_ptr<Script>> parse_script(const std::string& path, std::string_view text,
                                             std::span<const std::string> fault_rules, Use use) {
  auto script = std::make_unique<Script>();
  script->path = path;
  // Absolute, since actors run in the output folder.
  std::error_code ignored;
  script->folder = (fs::current_path(ignored) / path).parent_path();
  // Protobuf takes a millisecond to set up its reflection, which a run with no text is spared.
  if (!path.empty()) {
    NPURIG_ASSIGN(script->root,
                  script->sources.emplace_back(path, text).parse_into(script->scenario));
  }
  for (int i = 0; i < script->scenario.fault_size(); ++i) {
    script->faults.push_back({script->scenario.fault(i), script->root->at("fault", i)});
  }
  for (const std::string& rule_text : fault_rules) {
    scenario::Fault rule;
    if (rule_text.starts_with("fault")) {
      return fail("--fault {}: give only what stands between the braces of a fault block",
                  quote(rule_text));
    }
    Source& source =
        script->sources.emplace_back(fmt::format("--fault '{}'", rule_text), rule_text);
    NPURIG_ASSIGN(const Place place, source.parse_into(rule));
    script->faults.push_back({rule, place});
  }
  NPURIG_TRY(validate(*script, use));
  return script;
}

Result<std::unique_ptr<Script>> load_script(const std::string& path,
                                            std::span<const std::string> fault_rules, Use use) {
  if (path.empty()) return parse_script(path, "", fault_rules, use);
  NPURIG_ASSIGN(const Bytes content, read_file(path, kLargestFileBytes));
  return parse_script(path, text_of(content.view()), fault_rules, use);
}

bool is_scenario_name(const std::string& path) {
  const std::string extension = fs::path(path).extension();
  return strcasecmp(extension.c_str(), ".txtpb") == 0 ||
         strcasecmp(extension.c_str(), ".textproto") == 0;
}

Result<std::vector<std::string>> find_scenarios(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    const bool is_folder = fs::is_directory(fs::status(path, error));
    std::vector<std::string> found;
    if (!is_folder) found.push_back(path);
    fs::recursive_directory_iterator entry;
    if (is_folder)
      entry = fs::recursive_directory_iterator(
          path, fs::directory_options::follow_directory_symlink, error);
    std::set<fs::path> visited{fs::canonical(path, error)};
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      // Editors and archivers leave hidden companions beside a file.
      const bool hidden = entry->path().filename().native().starts_with('.');
      std::error_code unreadable;
      if (entry->is_directory(unreadable)) {
        if (!visited.insert(fs::canonical(entry->path(), unreadable)).second)
          entry.disable_recursion_pending();
      } else if (!hidden && is_scenario_name(entry->path())) {
        found.push_back(entry->path());
      }
    }
    if (error) return fail("cannot read {}: {}", printable(path), error.message());
    if (found.empty()) return fail("{} holds no scenario: no file ends in .txtpb", printable(path));
    std::ranges::sort(found);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

std::string_view chosen_field(const google::protobuf::Message& message) {
  const auto* field = message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->oneof_decl(0));
  return field == nullptr ? std::string_view() : field->name();
}

}  // namespace npurig::engine
