#include "emulator/aicpu/op_dump.h"

#include <algorithm>

#include "acl/error_codes/rt_error_codes.h"
#include "emulator/aicpu/op_statistics.h"
#include "emulator/aicpu/script_tensors.h"
#include "emulator/device/findings.h"
#include "system/base/text.h"
#include "system/format/dump_file.h"
#include "system/format/dump_folder.h"
#include "system/format/dump_overflow.h"

namespace npurig::aicpu {
namespace {

using device::DumpConfig;
using device_script::Model;
using device_script::Op;

bool selects(const DumpConfig::Selection& selection, const Model& model, int index) {
  if (!selection.model.empty() && selection.model != model.name()) return false;
  if (selection.layers.empty() && selection.ranges.empty()) return true;
  const auto position_of = [&](const std::string& name) {
    return std::ranges::find(model.op(), name, &Op::name) - model.op().begin();
  };
  return std::ranges::find(selection.layers, model.op(index).name()) != selection.layers.end() ||
         std::ranges::any_of(selection.ranges, [&](const auto& range) {
           const auto last = position_of(range.second);
           return position_of(range.first) <= index && index <= last && last < model.op_size();
         });
}

// A sentence on each name that selects nothing, which the vendor passes over in silence.
std::vector<std::string> idle_names(const DumpConfig::Selection& selection,
                                    const device_script::Script& script) {
  std::vector<std::string_view> models;
  std::vector<std::string_view> ops;
  for (const Model& model : script.model()) {
    models.emplace_back(model.name());
    if (!selection.model.empty() && selection.model != model.name()) continue;
    for (const Op& op : model.op()) ops.emplace_back(op.name());
  }
  if (!selection.model.empty() && std::ranges::count(models, selection.model) == 0) {
    return {fmt::format("the dump's model_name {} is that of no model{}", quote(selection.model),
                        suggest(selection.model, models))};
  }
  std::vector<std::string> names = selection.layers;
  for (const auto& [first, last] : selection.ranges) names.insert(names.end(), {first, last});
  std::ranges::sort(ops);
  std::vector<std::string> remarks;
  for (const std::string& name : names) {
    if (std::ranges::binary_search(ops, std::string_view(name)) || remarks.size() == 10) continue;
    remarks.push_back(
        fmt::format("the dump's layer {} is the name of no op{}", quote(name), suggest(name, ops)));
  }
  return remarks;
}

bool excludes(const DumpConfig::Selection& selection, const Op& op, const std::string& position) {
  const auto any_names = [&](const std::vector<DumpConfig::Exclusion>& exclusions,
                             const std::string& name) {
    return std::ranges::any_of(exclusions, [&](const DumpConfig::Exclusion& each) {
      return each.name == name &&
             (each.positions.empty() ||
              std::ranges::find(each.positions, position) != each.positions.end());
    });
  };
  return any_names(selection.excluded_types, op.type()) ||
         any_names(selection.excluded_names, op.name());
}

std::vector<DumpedTensor> choose_tensors(const DumpConfig& config,
                                         const DumpConfig::Selection& selection, const Op& op) {
  std::vector<DumpedTensor> chosen;
  for (const bool is_input : {true, false}) {
    if (!(is_input ? config.inputs : config.outputs)) continue;
    const auto& tensors = is_input ? op.input() : op.output();
    for (int i = 0; i < tensors.size(); ++i) {
      if (excludes(selection, op, fmt::format("{}{}", is_input ? "input" : "output", i))) continue;
      chosen.push_back({.is_input = is_input, .slot = i, .tensor = &tensors[i]});
    }
  }
  return chosen;
}

dump::TensorEntry entry_for(const device_script::Tensor& tensor) {
  return {.type = view_of(tensor).type,
          .format = static_cast<Format>(tensor.format()),
          .shape = {tensor.shape().begin(), tensor.shape().end()},
          .original_shape = {tensor.original_shape().begin(), tensor.original_shape().end()},
          .size_bytes = tensor.data().size()};
}

Result<> send_dump_file(const StreamPlace& place, const std::string& path,
                        const dump::Header& header, std::span<const ByteView> payloads) {
  NPURIG_ASSIGN(const std::string encoded, dump::encode_header(header));
  const std::uint64_t header_bytes = encoded.size();
  OutgoingFile file{.path = path,
                    .pieces = {object_bytes(header_bytes), bytes_of(encoded)},
                    .device = place.device};
  file.pieces.insert(file.pieces.end(), payloads.begin(), payloads.end());
  return place.workshop.deliver(place.caller, place.host, file);
}

}  // namespace

bool OpDump::refresh_config() {
  std::optional<device::DumpSetting> setting;
  {
    const device::Txn txn(place_.caller);
    if (txn.state().processes[place_.host.index].dump_is_on)
      setting = dump_setting_of(txn, place_.host);
  }
  if (!setting) return false;
  // The host has already accepted this text.
  if (setting->json != setting_.json) {
    config_ = device::parse_dump_config(setting->json, 0).value();
    for (const DumpConfig::Selection& selection : config_.selections) {
      for (const std::string& remark : idle_names(selection, place_.workshop.script())) {
        device::Txn txn(place_.caller);
        report(txn, device::Severity::kWarning, "bad configuration", place_.origin, remark);
      }
    }
  }
  setting_ = std::move(*setting);
  return true;
}

Result<> OpDump::dump(const Model& model, int index, std::uint64_t step) {
  if (!refresh_config()) return {};
  const Result<> sent = send_files(model, index, step);
  // A host that has switched dumping off meanwhile no longer wants the file.
  if (sent || !refresh_config()) return {};
  const std::string cause =
      fmt::format("the op {}: {}", quote(model.op(index).name()), sent.error().message);
  device::Txn txn(place_.caller);
  report(txn, device::Severity::kError, "dump refused", place_.origin, cause);
  return Failure(Error{cause, ACL_ERROR_RT_AICPU_DATADUMP_RSP_ERR});
}

Result<> OpDump::send_files(const Model& model, int index, std::uint64_t step) {
  const Op& op = model.op(index);
  const auto selection = std::ranges::find_if(
      config_.selections, [&](const auto& each) { return selects(each, model, index); });
  if (config_.overflow_only
          ? !op.overflows()
          : selection == config_.selections.end() || !config_.steps.contains(step))
    return {};
  const std::vector<DumpedTensor> tensors =
      choose_tensors(config_, config_.overflow_only ? DumpConfig::Selection() : *selection, op);

  const auto time_us = static_cast<std::uint64_t>(place_.caller.rig.time_since_1970().count());
  const std::string folder =
      fmt::format("{}/{}/{}/{}/{}/{}/", config_.path, setting_.time_stamp, place_.device,
                  dump::flatten(model.name()), model.id(), step);
  const std::string ending = fmt::format("{}.{}.{}", index, place_.stream_id, time_us);
  if (config_.overflow_only) {
    const Bytes payload = dump::encode_overflow({.model_id = model.id(),
                                                 .stream_id = place_.stream_id,
                                                 .task_id = static_cast<std::uint64_t>(index)});
    const dump::Header header{.op_name = "Node_OpDebug",
                              .time_us = time_us,
                              .outputs = {{.type = DataType::kUint8,
                                           .shape = {dump::kOverflowBytes},
                                           .size_bytes = payload.size()}}};
    NPURIG_TRY(send_dump_file(place_,
                              fmt::format("{}{}{}", folder, dump::kOverflowFilePrefix, ending),
                              header, std::array{payload.view()}));
  }
  if (std::ranges::all_of(tensors,
                          [](const DumpedTensor& each) { return each.tensor->data().empty(); }))
    return {};

  const std::string path =
      fmt::format("{}{}.{}.{}", folder, dump::flatten(op.type()), dump::flatten(op.name()), ending);
  if (config_.statistics) {
    const std::string table = statistics_table(tensors, config_.chosen_statistics);
    return place_.workshop.deliver(
        place_.caller, place_.host,
        {.path = path + ".csv", .pieces = {bytes_of(table)}, .device = place_.device});
  }
  dump::Header header{.op_name = op.name(), .time_us = time_us};
  std::vector<ByteView> payloads;
  for (const DumpedTensor& each : tensors) {
    (each.is_input ? header.inputs : header.outputs).push_back(entry_for(*each.tensor));
    payloads.push_back(bytes_of(each.tensor->data()));
  }
  return send_dump_file(place_, path, header, payloads);
}

}  // namespace npurig::aicpu
