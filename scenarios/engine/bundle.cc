#include "scenarios/engine/bundle.h"

#include <set>

#include "scenarios/engine/diagnosis.h"
#include "scenarios/engine/scenario_text.h"
#include "scenarios/engine/timeline.h"
#include "system/base/text.h"

namespace npurig::engine {
namespace {

// With its comments, unless its seed has to change.
std::string text_to_repeat(const Script& script, std::uint64_t seed) {
  scenario::Scenario changed = script.scenario;
  changed.set_seed(seed);
  const bool has_other_seed = script.scenario.has_seed() && script.scenario.seed() != seed;
  std::string text = has_other_seed ? to_text(changed) : script.text + '\n';
  if (!script.scenario.has_seed()) text += fmt::format("seed: {}\n", seed);
  for (const FaultSpec& fault : std::span(script.faults).subspan(script.scenario.fault_size())) {
    text += fmt::format("fault {{ {} }}\n", to_line(fault.rule));
  }
  return text;
}

}  // namespace

Result<> write_bundle(const Folder& folder, const device::Rig& rig, const Script& script,
                      const Report& report) {
  NPURIG_TRY(write_text(folder, "scenario.txtpb", text_to_repeat(script, report.seed)));
  NPURIG_TRY(
      write_text(folder, "trace.txt",
                 "# Calls stand where they began, each with the result that it got later.\n" +
                     describe_trace(rig)));
  NPURIG_TRY(write_text(folder, "trace.json", to_timeline(rig, script, report)));
  return copy_inputs(script, folder);
}

Result<> copy_inputs(const Script& script, const Folder& folder) {
  std::set<std::string> paths;
  scenario::Scenario scenario = script.scenario;
  for_each_message(scenario, [&](const google::protobuf::Message& message) {
    const auto* tensor = dynamic_cast<const scenario::Tensor*>(&message);
    if (tensor != nullptr && tensor->has_npy()) paths.insert(tensor->npy());
  });
  for (const std::string& path : paths) {
    NPURIG_ASSIGN(const Folder source, Folder::open(script.folder));
    NPURIG_ASSIGN(const Bytes content, source.read(path, UINT64_MAX));
    if (!folder.contains(path)) {
      NPURIG_TRY(write_text(folder, path, text_of(content.view())));
    } else if (const Result<Bytes> there = folder.read(path, content.size());
               !there || text_of(there->view()) != text_of(content.view())) {
      return fail("{}/{} exists, and is not the input of that name", printable(folder.path()),
                  printable(path));
    }
  }
  return {};
}

Result<> add_report_to_bundle(const Report& report) {
  NPURIG_ASSIGN(const Folder folder, Folder::open(report.output_folder));
  return write_text(folder, "report.txt", to_text(report));
}

Result<> write_text(const Folder& folder, std::string_view name, std::string_view text) {
  NPURIG_ASSIGN(const Descriptor file, folder.new_log(name, 0644));
  return write_all(file.get(), bytes_of(text), name);
}

}  // namespace npurig::engine
