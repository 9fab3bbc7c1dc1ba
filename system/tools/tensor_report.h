// What `npudump watch` and `npudump compare` share: their options, and their results as JSON, CSV
// and a web page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/debugger/survey.h"
#include "system/tools/batch.h"

namespace npurig::tools {

// One result, as named cells. All rows of one report have the same names.
class Row {
 public:
  Row& text(std::string_view name, std::string_view value);
  // JSON has null for a number that is absent or not finite.
  Row& number(std::string_view name, std::optional<long double> value);
  Row& nested(std::string_view name, const Row& value);
  Row& tensor(const debugger::TensorId& id, std::string_view path);
  // All are absent if `tensor` is null. `of_reference` puts "reference_" before each name.
  Row& description(const debugger::Description* tensor, bool of_reference = false);

  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string csv_header() const;
  [[nodiscard]] std::string csv() const;

 private:
  enum class Kind : std::uint8_t { kText, kNumber, kJson, kNotFinite, kAbsent };
  struct Cell {
    std::string name;
    Kind kind;
    std::string value;
  };
  std::vector<Cell> cells_;
};

// --node, --steps, --json, --csv, --html and --jobs.
std::vector<Option> with_report_options(std::vector<Option> own);
// A failure is one of usage.
Result<debugger::SurveyOptions> survey_options(const Arguments& arguments);
std::string value_of(const Arguments& arguments, std::string_view name);  // Empty if not given.

bool wants_rows(const Arguments& arguments);  // For --json or --csv.
// `blank` supplies the header of a CSV with no rows.
void print_rows(const Arguments& arguments, std::size_t count,
                const std::function<Row(std::size_t)>& row_at, const Row& blank);

// The file for --html, which is one page that needs nothing else.
Result<> write_page(const std::string& path, const Row& heading, std::size_t count,
                    const std::function<Row(std::size_t)>& row_at);

// For the page, whose reader does not see the errors.
std::string with_errors(const std::string& summary, const std::vector<std::string>& errors);

// Prints the errors and the summary, and returns the exit status.
int conclude(std::vector<std::string> errors, std::string_view summary, bool found_something);

}  // namespace npurig::tools
