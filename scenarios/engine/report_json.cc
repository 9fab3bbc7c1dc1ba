// Reports as JSON: for --json, and from a run's own process to npurig.
#include <nlohmann/json.hpp>

#include "scenarios/engine/report.h"

namespace npurig::engine {
namespace {

using Json = nlohmann::ordered_json;

// Calls `field` with the name and the member of each plain field.
template <class ReportType, class Visit>
void for_each_field(ReportType& report, Visit field) {
  field("path", report.path);
  field("seed", report.seed);
  field("rig_time_ns", report.rig_time_ns);
  field("wall_time_ns", report.wall_time_ns);
  field("program_status", report.program_status);
  field("problems", report.problems);
  field("warnings", report.warnings);
  field("diagnosis", report.diagnosis);
  field("command", report.command);
  field("output_folder", report.output_folder);
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"name", report.name},
            {"status", name_of(report.status)},
            {"digest", report.digest.empty() ? Json() : Json(report.digest)}};
  for_each_field(report, [&](const char* name, const auto& value) { json[name] = value; });
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Report> report_from_json(std::string_view line) {
  const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return std::nullopt;
  Report report;
  json.at("name").get_to(report.name);
  if (!json.at("digest").is_null()) json.at("digest").get_to(report.digest);
  for (const Status status : {Status::kFailed, Status::kInvalid, Status::kBroken}) {
    if (json.at("status") == name_of(status)) report.status = status;
  }
  for_each_field(report, [&](const char* name, auto& value) { json.at(name).get_to(value); });
  return report;
}

}  // namespace npurig::engine
