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

int Script::actor_named(std::string_view actor) const {
  const auto found = std::ranges::find(scenario.actor(), actor, &scenario::Actor::name);
  return found == scenario.actor().end() ? -1 : static_cast<int>(found - scenario.actor().begin());
}

Result<std::unique_ptr<Script>> parse_script(const std::string& path, std::string_view text,
                                             std::span<const std::string> fault_rules, Use use) {
  auto script = std::make_unique<Script>();
  script->path = path;
  script->text = text;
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
  const auto add_mark = [&](const std::string& name) {
    script->marks.try_emplace(name, script->marks.size() + 1);
  };
  for (const scenario::Actor& actor : script->scenario.actor()) {
    for (const scenario::Step& step : actor.step()) {
      if (step.has_mark()) add_mark(step.mark());
    }
  }
  for (const FaultSpec& fault : script->faults) {
    if (!fault.rule.mark().empty()) add_mark(fault.rule.mark());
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

std::string to_line(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string line;
  printer.PrintToString(message, &line);
  if (!line.empty()) line.pop_back();
  return line;
}

std::string to_text(const scenario::Scenario& scenario) {
  scenario::Scenario heading = scenario;
  heading.clear_model();
  heading.clear_actor();
  heading.clear_fault();
  heading.clear_expect();
  std::string text = to_line(heading) + '\n';
  const auto add_block = [&](std::string_view name, auto block, auto take_parts,
                             std::string_view part_name) {
    std::string parts;
    for (const auto& part : *take_parts(block))
      parts += fmt::format("  {} {{ {} }}\n", part_name, to_line(part));
    take_parts(block)->Clear();
    text += fmt::format("\n{} {{\n  {}\n{}}}\n", name, to_line(block), parts);
  };
  for (const auto& model : scenario.model())
    add_block("model", model, [](auto& each) { return each.mutable_op(); }, "op");
  for (const auto& actor : scenario.actor())
    add_block("actor", actor, [](auto& each) { return each.mutable_step(); }, "step");
  if (!scenario.fault().empty() || !scenario.expect().empty()) text += '\n';
  for (const auto& fault : scenario.fault())
    text += fmt::format("fault {{ {} }}\n", to_line(fault));
  for (const auto& check : scenario.expect())
    text += fmt::format("expect {{ {} }}\n", to_line(check));
  return text;
}

void for_each_message(google::protobuf::Message& message,
                      const std::function<void(google::protobuf::Message&)>& visit) {
  visit(message);
  const auto* reflection = message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection->ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated())
      for_each_message(*reflection->MutableMessage(&message, field), visit);
    for (int i = 0; field->is_repeated() && i < reflection->FieldSize(message, field); ++i) {
      for_each_message(*reflection->MutableRepeatedMessage(&message, field, i), visit);
    }
  }
}

std::string_view emitted_channel(const scenario::Step& step) {
  return step.has_tdt_emit()         ? step.tdt_emit().channel()
         : step.has_tdt_emit_bytes() ? step.tdt_emit_bytes().channel()
                                     : step.tdt_emit_entry().channel();
}

std::string_view chosen_field(const google::protobuf::Message& message) {
  const auto* field = message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->oneof_decl(0));
  return field == nullptr ? std::string_view() : field->name();
}

}  // namespace npurig::engine
