#include "scenarios/engine/scenario_text.h"

#include <fmt/core.h>
#include <google/protobuf/text_format.h>

namespace npurig::engine {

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

}  // namespace npurig::engine
