#include "scenarios/engine/script.h"

#include <algorithm>
#include <filesystem>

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
  if (text.size() > kLargestFileBytes)
    return fail("{}: it has {} bytes, and the limit is {}", printable(path), text.size(),
                kLargestFileBytes);
  auto script = std::make_unique<Script>();
  script->path = path;
  script->text = text;
  // Absolute, since actors run in the output folder.
  std::error_code ignored;
  script->folder = (fs::current_path(ignored) / path).parent_path();
  // Protobuf takes a millisecond to set up its reflection, which a run with no text is spared.
  if (!path.empty() || !text.empty()) {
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

std::string_view chosen_field(const google::protobuf::Message& message) {
  const auto* field = message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->oneof_decl(0));
  return field == nullptr ? std::string_view() : field->name();
}

}  // namespace npurig::engine
