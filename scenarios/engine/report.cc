#include "scenarios/engine/report.h"

#include <algorithm>
#include <array>

#include "system/base/text.h"

namespace npurig::engine {
namespace {

std::string indented(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result += fmt::format("{}{}\n", line.empty() ? "" : "  ", line);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return result;
}

// All but the heading.
std::string details(const Report& report) {
  std::string text;
  for (const std::string& problem : report.problems) text += problem + "\n";
  for (const std::string& warning : report.warnings)
    text += fmt::format("{}{}\n", report.status == Status::kSkipped ? "" : "warning: ", warning);
  if (report.target != Report().target) text += fmt::format("Target: {}\n", report.target);
  if (!report.diagnosis.empty()) text += "\n" + report.diagnosis + "\n";
  if (!report.output_folder.empty()) text += fmt::format("Files: {}\n", report.output_folder);
  if (!report.problems.empty() && !report.command.empty())
    text += fmt::format("Repeat with: {}\n", report.command);
  return text;
}

std::string xml(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '&': escaped += "&amp;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::ptrdiff_t count_with(std::span<const Report> reports, Status status) {
  return std::ranges::count(reports, status, &Report::status);
}

}  // namespace

void Report::add(Status level, std::string problem, Cause cause) {
  status = std::max(status, level);
  if (cause.text.empty()) cause.text = problem;
  causes.push_back(std::move(cause));
  problems.push_back(std::move(problem));
}

bool has(const Report& report, Cause::Kind kind) {
  return std::ranges::count(report.causes, kind, &Cause::kind) != 0;
}

std::set<std::string> findings_in(const Report& report) {
  std::set<std::string> kinds;
  for (const Cause& cause : report.causes) {
    if (cause.kind == Cause::kFinding) kinds.insert(cause.text.substr(0, cause.text.find(':')));
  }
  return kinds;
}

std::string_view name_of(Status status) {
  constexpr std::array<std::string_view, 5> kNames{"passed", "failed", "invalid", "error",
                                                   "skipped"};
  return kNames.at(static_cast<std::size_t>(status));
}

int exit_status(std::span<const Report> reports) {
  if (count_with(reports, Status::kBroken) != 0) return 125;
  for (const Report& report : reports) {
    if (report.program_status != 0) return report.program_status;
  }
  if (count_with(reports, Status::kInvalid) != 0) return 2;
  const bool ran_none =
      !reports.empty() && count_with(reports, Status::kSkipped) == std::ssize(reports);
  return count_with(reports, Status::kFailed) != 0 || ran_none ? 1 : 0;
}

std::string to_text(const Report& report) {
  constexpr std::array<std::string_view, 5> kWords{"PASS", "FAIL", "INVALID", "ERROR", "SKIP"};
  std::string heading =
      fmt::format("{} {}", kWords.at(static_cast<std::size_t>(report.status)), report.name);
  std::ranges::replace(heading, '\n', ' ');
  if (!report.path.empty() && report.path != report.name)
    heading += fmt::format(" ({})", report.path);
  return printable(heading + "\n" + indented(details(report)));
}

std::string summarize(std::span<const Report> reports) {
  const std::ptrdiff_t passed = count_with(reports, Status::kPassed);
  const std::ptrdiff_t skipped = count_with(reports, Status::kSkipped);
  return fmt::format("{} passed, {} failed{}", passed, std::ssize(reports) - passed - skipped,
                     skipped == 0 ? "" : fmt::format(", {} skipped", skipped));
}

std::string to_junit(std::span<const Report> reports) {
  std::string cases;
  double total_s = 0;
  for (const Report& report : reports) {
    const double time_s = static_cast<double>(report.wall_time_ns) / 1e9;
    total_s += time_s;
    cases +=
        fmt::format("  <testcase name=\"{}\" classname=\"{}\" time=\"{:.3f}\">\n", xml(report.name),
                    xml(report.path.empty() ? "npurig" : report.path), time_s);
    cases += fmt::format("    <properties><property name=\"target\" value=\"{}\"/></properties>\n",
                         xml(report.target));
    if (report.status == Status::kSkipped) {
      cases += fmt::format("    <skipped message=\"{}\"/>\n", xml(report.warnings.front()));
    } else if (report.status != Status::kPassed) {
      cases += fmt::format("    <{0} message=\"{1}\">{2}</{0}>\n",
                           report.status == Status::kFailed ? "failure" : "error",
                           xml(report.problems.front()), xml(details(report)));
    } else if (!report.warnings.empty()) {
      cases += fmt::format("    <system-out>{}</system-out>\n", xml(details(report)));
    }
    cases += "  </testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"npurig\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n"
      "{}</testsuite>\n</testsuites>\n",
      reports.size(), count_with(reports, Status::kFailed),
      count_with(reports, Status::kInvalid) + count_with(reports, Status::kBroken), total_s, cases);
}

}  // namespace npurig::engine
