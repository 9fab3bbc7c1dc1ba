#include "system/tools/tensor_report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>

#include "system/base/text.h"
#include "system/format/step_list.h"

namespace npurig::tools {
namespace {

constexpr std::string_view kPage =
#include "tensor_page.inc"
    ;
constexpr std::string_view kDataMark = "/*DATA*/";

// In a script element, "<" could end the element.
std::string for_script(std::string_view json) {
  std::string safe;
  for (const char c : json) safe += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return safe;
}

}  // namespace

Row& Row::text(std::string_view name, std::string_view value) {
  cells_.push_back({std::string(name), Kind::kText, std::string(value)});
  return *this;
}

Row& Row::number(std::string_view name, std::optional<long double> value) {
  Cell& cell = cells_.emplace_back(Cell{std::string(name), Kind::kAbsent});
  if (!value) return *this;
  const auto rounded = static_cast<double>(*value);
  cell.kind = std::isfinite(rounded) ? Kind::kNumber : Kind::kNotFinite;
  // Only a 64-bit integer changes when it is rounded.
  cell.value = std::isfinite(rounded) && rounded != *value ? fmt::format("{:.0Lf}", *value)
                                                           : fmt::format("{}", rounded);
  return *this;
}

Row& Row::nested(std::string_view name, const Row& value) {
  cells_.push_back({std::string(name), Kind::kJson, value.json()});
  return *this;
}

Row& Row::tensor(const debugger::TensorId& id, std::string_view path) {
  text("file", path).text("op", id.node_name).text("role", id.is_output ? "output" : "input");
  return number("index", id.slot)
      .number("step", id.iteration)
      .number("rank", id.rank_id)
      .number("graph", id.graph_id);
}

Row& Row::description(const debugger::Description* tensor, bool of_reference) {
  const std::size_t first = cells_.size();
  const debugger::Description none;
  const debugger::Description& known = tensor != nullptr ? *tensor : none;
  const Statistics& found = known.statistics;
  text("dtype", info(known.type).name);
  cells_.push_back({"shape", Kind::kJson, describe_shape(known.shape)});
  number("min", found.min).number("max", found.max).number("mean", found.mean);
  number("l2_norm", found.l2_norm).number("nan", found.nan);
  number("inf", found.positive_infinity + found.negative_infinity).number("zero", found.zero);
  if (!known.histogram.empty()) {
    cells_.push_back(
        {"histogram", Kind::kJson, fmt::format("[{}]", fmt::join(known.histogram, ","))});
  }
  for (Cell& cell : std::span(cells_).subspan(first)) {
    if (of_reference) cell.name.insert(0, "reference_");
    if (tensor == nullptr) cell.kind = Kind::kAbsent;
  }
  return *this;
}

std::string Row::json() const {
  std::string json = "{";
  for (const auto& [name, kind, value] : cells_) {
    json.append(json.size() > 1 ? ", \"" : "\"").append(name).append("\": ");
    json += kind == Kind::kText ? json_string(value) : kind >= Kind::kNotFinite ? "null" : value;
  }
  return json + '}';
}

std::string Row::csv_header() const {
  std::string line;
  for (const Cell& cell : cells_) {
    if (!cell.name.ends_with("histogram")) line += cell.name + ',';
  }
  line.back() = '\n';
  return line;
}

std::string Row::csv() const {
  std::string line;
  for (const auto& [name, kind, value] : cells_) {
    if (name.ends_with("histogram")) continue;
    const bool is_text = kind == Kind::kText || kind == Kind::kJson;
    line += (kind == Kind::kAbsent ? "" : is_text ? text_cell(value) : value) + ',';
  }
  line.back() = '\n';
  return line;
}

std::vector<Option> with_report_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{.name = "--node", .value_name = "NAME", .help = "Look at this op alone"},
       {.name = "--steps", .value_name = "LIST", .help = "Look at these steps, as in 0|5|10-20"},
       {.name = "--json", .help = "Print one JSON object a line instead of text"},
       {.name = "--csv", .help = "Print CSV instead of text"},
       {.name = "--html", .value_name = "FILE", .help = "Also write a page about every tensor"},
       jobs_option()});
  return own;
}

Result<debugger::SurveyOptions> survey_options(const Arguments& arguments) {
  if (arguments.contains("--json") && arguments.contains("--csv")) {
    return fail("give --json or --csv, not both");
  }
  debugger::SurveyOptions options{.histograms = arguments.contains("--html")};
  const std::string page = value_of(arguments, "--html");
  // A slip such as `--html dump/a.npy` must not cost the user a tensor.
  if (options.histograms && !page.ends_with(".html") && !page.ends_with(".htm")) {
    return fail("--html: {} does not end in .html", quote(page));
  }
  NPURIG_ASSIGN(options.threads, thread_count(arguments));
  const Result<StepList> steps = StepList::parse(value_of(arguments, "--steps"));
  if (!steps) return fail_in("--steps", steps.error());
  if (arguments.contains("--steps"))
    options.selection.iterations = [steps = *steps](std::uint32_t at) {
      return steps.contains(at);
    };
  if (arguments.contains("--node")) options.selection.node = arguments.at("--node");
  return options;
}

std::string value_of(const Arguments& arguments, std::string_view name) {
  const auto found = arguments.find(name);
  return found == arguments.end() ? "" : found->second;
}

bool wants_rows(const Arguments& arguments) {
  return arguments.contains("--json") || arguments.contains("--csv");
}

void print_rows(const Arguments& arguments, std::size_t count,
                const std::function<Row(std::size_t)>& row_at, const Row& blank) {
  const bool csv = arguments.contains("--csv");
  if (csv) std::fputs(blank.csv_header().c_str(), stdout);
  for (std::size_t i = 0; i < count; ++i) {
    std::fputs((csv ? row_at(i).csv() : row_at(i).json() + '\n').c_str(), stdout);
  }
}

Result<> write_page(const std::string& path, const Row& heading, std::size_t count,
                    const std::function<Row(std::size_t)>& row_at) {
  const std::size_t mark = kPage.find(kDataMark);
  std::string page = fmt::format(R"({}{{"heading": {}, "rows": [)", kPage.substr(0, mark),
                                 for_script(heading.json()));
  for (std::size_t i = 0; i < count; ++i)
    page += (i == 0 ? "\n" : ",\n") + for_script(row_at(i).json());
  page.append("]}").append(kPage.substr(mark + kDataMark.size()));

  const std::filesystem::path target = std::filesystem::path(".") / path;
  NPURIG_ASSIGN(const Folder folder, Folder::create(target.parent_path()));
  NPURIG_ASSIGN(const Descriptor file, folder.new_log(target.filename().native(), 0644));
  return write_all(file.get(), bytes_of(page), path);
}

std::string with_errors(const std::string& summary, const std::vector<std::string>& errors) {
  if (errors.empty()) return summary;
  return fmt::format("{}, but with {}, first: {}", summary, count_of(errors.size(), "error"),
                     errors[0]);
}

int conclude(std::vector<std::string> errors, std::string_view summary, bool found_something) {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    errors.emplace_back("cannot write to standard output");
  }
  for (const std::string& error : errors) fmt::print(stderr, "npudump: {}\n", error);
  fmt::print(stderr, "npudump: {}\n", summary);
  return found_something || !errors.empty() ? kBadFile : 0;
}

}  // namespace npurig::tools
