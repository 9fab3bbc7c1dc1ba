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
  field("target", report.target);
  field("seed", report.seed);
  field("rig_time_ns", report.rig_time_ns);
  field("wall_time_ns", report.wall_time_ns);
  field("program_status", report.program_status);
  field("problems", report.problems);
  field("warnings", report.warnings);
  field("diagnosis", report.diagnosis);
  field("command", report.command);
  field("output_folder", report.output_folder);
  field("departure", report.departure);
}

template <class ActivityType, class Visit>
void for_each_count(ActivityType& activity, Visit field) {
  field("calls", activity.calls);
  field("outermost_calls", activity.outermost_calls);
  field("fault_kinds", activity.fault_kinds);
  field("codes", activity.codes);
  field("entries_received", activity.entries_received);
  field("entries_sent", activity.entries_sent);
  field("files_written", activity.files_written);
}

}  // namespace

std::string to_json(const Report& report, Audience audience) {
  Json json{{"name", report.name},
            {"status", name_of(report.status)},
            {"digest", report.digest.empty() ? Json() : Json(report.digest)}};
  for_each_field(report, [&](const char* name, const auto& value) { json[name] = value; });
  if (audience == Audience::kParent) {
    for (const Cause& cause : report.causes)
      json["causes"].push_back({cause.kind, cause.actor, cause.index, cause.text});
    if (report.activity)
      for_each_count(*report.activity,
                     [&](const char* name, const auto& value) { json["activity"][name] = value; });
  }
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
  for (const Json& cause : json.value("causes", Json::array()))
    report.causes.push_back({cause[0], cause[1], cause[2], cause[3]});
  if (json.contains("activity")) {
    for_each_count(report.activity.emplace(), [&](const char* name, auto& value) {
      json.at("activity").at(name).get_to(value);
    });
  }
  return report;
}

}  // namespace npurig::engine
