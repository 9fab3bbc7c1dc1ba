#include "scenarios/engine/checks.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/engine/debugger_checks.h"
#include "scenarios/engine/profile_check.h"
#include "scenarios/engine/tensors.h"
#include "system/base/text.h"
#include "system/format/dump_file.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"

namespace npurig::engine {
namespace {

namespace fs = std::filesystem;
using scenario::Check;

constexpr std::uint64_t kLargestFileBytes = std::uint64_t{16} << 30;
constexpr std::size_t kMostListed = 8;
constexpr std::uint16_t kStepStartTag = 0;
constexpr std::uint16_t kStepEndTag = 1;

template <class Range, class Describe>
std::string listed(const Range& range, Describe describe) {
  std::string text;
  std::size_t count = 0;
  for (const auto& element : range) {
    if (count++ == kMostListed) return fmt::format("[{}, ... {} in all]", text, std::size(range));
    text += (text.empty() ? "" : ", ") + describe(element);
  }
  return fmt::format("[{}]", text);
}

std::string number_text(std::uint64_t number) { return std::to_string(number); }

Result<> check_text(const scenario::Text& expected, std::string_view actual) {
  if (expected.has_equals() && actual != expected.equals()) {
    const std::string_view wanted = expected.equals();
    const auto same =
        static_cast<std::size_t>(std::ranges::mismatch(actual, wanted).in1 - actual.begin());
    const std::size_t line_start = actual.substr(0, same).rfind('\n') + 1;
    return fail("from line {} on, expected {}, but got {}",
                std::ranges::count(actual.substr(0, same), '\n') + 1,
                quote(wanted.substr(line_start)), quote(actual.substr(line_start)));
  }
  std::size_t from = 0;
  for (const std::string& part : expected.contains()) {
    const std::size_t at = actual.find(part, from);
    if (at == std::string_view::npos) {
      const std::size_t line_start = from == 0 ? 0 : actual.rfind('\n', from - 1) + 1;
      return fail("expected it to contain {}{}, but {} {}", quote(part), from == 0 ? "" : " next",
                  from == 0 ? "got" : "from the last match on got",
                  quote(actual.substr(line_start)));
    }
    from = at + part.size();
  }
  for (const std::string& part : expected.lacks()) {
    if (const std::size_t at = actual.find(part); at != std::string_view::npos) {
      return fail("expected it to lack {}, but got {}", quote(part), quote(actual.substr(at)));
    }
  }
  return {};
}

class Checker {
 public:
  explicit Checker(const Evidence& evidence)
      : evidence_(evidence), script_(evidence.script), state_(evidence.state) {}

  Result<> run(const Check& check) {
    switch (check.subject_case()) {
      case Check::kNpyFile:
        return check_file(check.npy_file().path(),
                          [&](ByteView content) { return check_npy(check.npy_file(), content); });
      case Check::kDumpFile:
        return check_file(check.dump_file().path(),
                          [&](ByteView content) { return check_dump(check.dump_file(), content); });
      case Check::kTextFile:
        return check_file(check.text_file().path(), [&](ByteView content) {
          return check_text(check.text_file().text(), text_of(content));
        });
      case Check::kFiles: {
        NPURIG_TRY(files_matching(check.files().path(), check.files().count()));
        return {};
      }
      case Check::kProfiledSteps: return check_steps(check.profiled_steps());
      case Check::kFinding: return check_finding(check.finding());
      case Check::kProfile: return check_profile(check.profile(), evidence_.files);
      case Check::kQueue: return check_queue(check.queue());
      case Check::kProgram: return check_program(check.program());
      case Check::kWatch: return check_watch(check.watch(), evidence_.files);
      case Check::kDumpedTensor:
        return check_dumped_tensor(check.dumped_tensor(), script_, evidence_.files);
      case Check::SUBJECT_NOT_SET: break;
    }
    return fail("this block checks nothing");
  }

 private:
  [[nodiscard]] bool is_met(std::uint64_t count, std::uint64_t expected) const {
    return count == expected || (evidence_.counts_may_pass && expected != 0 && count > expected);
  }

  Result<> list_files() {
    if (files_) return {};
    std::vector<std::string> names;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(evidence_.files.path(), error), end;
         !error && entry != end; entry.increment(error)) {
      if (!entry->is_directory(error) &&
          !entry->path().filename().native().starts_with(NewFile::kHiddenPrefix))
        names.push_back(entry->path().lexically_relative(evidence_.files.path()));
    }
    if (error) return fail("cannot list the output folder: {}", error.message());
    std::ranges::sort(names);
    files_ = std::move(names);
    return {};
  }

  Result<std::vector<std::string>> files_matching(const std::string& pattern,
                                                  std::uint64_t expected_count) {
    NPURIG_TRY(list_files());
    // Only * and ? are special: names often hold brackets.
    std::string escaped;
    for (const char c : fs::path(pattern).lexically_normal().string()) {
      if (c == '[' || c == '\\') escaped += '\\';
      escaped += c;
    }
    if (escaped.ends_with('/')) escaped.pop_back();
    if (escaped == ".") escaped = "*";
    // The names are sorted, so only those that start as the pattern does need a look.
    const std::string start = escaped.substr(0, escaped.find_first_of("*?\\"));
    std::vector<std::string> matches;
    for (auto name = std::ranges::lower_bound(*files_, start);
         name != files_->end() && name->starts_with(start); ++name) {
      if (fnmatch(escaped.c_str(), name->c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0)
        matches.push_back(*name);
    }
    if (is_met(matches.size(), expected_count)) return matches;
    return fail("expected {} matching {}, but got {}; the run wrote {}",
                count_of(expected_count, "file"), quote(pattern), matches.size(),
                listed(*files_, quote));
  }

  template <class CheckContent>
  Result<> check_file(const std::string& pattern, CheckContent check_content) {
    NPURIG_ASSIGN(const std::vector<std::string> matches, files_matching(pattern, 1));
    NPURIG_ASSIGN(const Bytes content, evidence_.files.read(matches[0], kLargestFileBytes));
    const Result<> result = check_content(content.view());
    return result ? result : fail_in(matches[0], result.error());
  }

  [[nodiscard]] Result<> check_npy(const scenario::NpyFile& check, ByteView content) const {
    NPURIG_ASSIGN(const Tensor actual, parse_npy(content));
    NPURIG_ASSIGN(const Tensor expected, make_tensor(check.tensor(), script_.folder));
    if (const auto difference =
            first_difference(as_stored_in_npy(expected.view()).view(), actual.view())) {
      return fail("{}", *difference);
    }
    return {};
  }

  [[nodiscard]] Result<> check_dump(const scenario::DumpFile& check, ByteView content) const {
    NPURIG_ASSIGN(const dump::ParsedFile file, dump::parse_file(content));
    if (check.has_op() && file.op_name != check.op()) {
      return fail("expected the op {}, but got {}", quote(check.op()), quote(file.op_name));
    }
    NPURIG_ASSIGN(const auto inputs, make_tensors(check.input(), script_.folder));
    NPURIG_ASSIGN(const auto outputs, make_tensors(check.output(), script_.folder));
    if (!inputs.empty())
      NPURIG_TRY(compare_tensors("input", views_of(inputs), views_of(file.inputs)));
    if (outputs.empty()) return {};
    return compare_tensors("output", views_of(outputs), views_of(file.outputs));
  }

  [[nodiscard]] Result<> check_steps(const scenario::ProfiledSteps& check) const {
    if (state_.step_mark_count > device::kMaxStepMarks) {
      return fail("the run made more than the {} step marks that the device keeps",
                  device::kMaxStepMarks);
    }
    std::vector<std::uint64_t> steps;
    bool in_step = false;
    for (const device::StepMark& mark :
         std::span(state_.step_marks.data(), state_.step_mark_count)) {
      if (mark.device != check.device() || mark.model != check.model() || mark.tag > kStepEndTag)
        continue;
      const bool starts = mark.tag == kStepStartTag;
      if (starts && in_step) break;
      if (!starts && (!in_step || steps.back() != mark.step))
        return fail("step {} has an end but no start", mark.step);
      if (starts) steps.push_back(mark.step);
      in_step = starts;
    }
    if (in_step) return fail("step {} has a start but no end", steps.back());
    if (std::ranges::equal(steps, check.steps())) return {};
    return fail("expected the steps {}, but got {}", listed(check.steps(), number_text),
                listed(steps, number_text));
  }

  [[nodiscard]] Result<> check_finding(const scenario::Finding& check) const {
    std::uint64_t count = 0;
    for (const device::Finding& finding : findings_of(state_)) {
      if (mentions(finding, check.contains())) count += 1 + finding.repeats;
    }
    const std::uint64_t expected = check.has_count() ? check.count() : 1;
    if (is_met(count, expected) || check.any_count()) return {};
    return fail("expected {} with the text {}, but got {}", count_of(expected, "finding"),
                quote(check.contains()), count);
  }

  [[nodiscard]] Result<> check_queue(const scenario::Queue& check) const {
    using Counter = device::Cell<std::uint64_t> device::QueueCounters::*;
    const auto compare = [&](bool is_given, std::uint64_t expected, Counter counter,
                             std::string_view noun) -> Result<> {
      std::optional<std::uint64_t> total;
      for (device::Index row = 1; row <= state_.queues.rows_touched; ++row) {
        const device::Queue& queue = state_.queues[row];
        if (queue.name.view() == check.name()) total = total.value_or(0) + queue.counters.*counter;
      }
      if (!total) return fail("no queue was named {}", quote(check.name()));
      if (!is_given || is_met(*total, expected)) return {};
      return fail("expected {} to be {}, but got {}", noun, expected, *total);
    };
    using Counters = device::QueueCounters;
    NPURIG_TRY(compare(check.has_enqueued(), check.enqueued(), &Counters::enqueued, "enqueued"));
    NPURIG_TRY(compare(check.has_dequeued(), check.dequeued(), &Counters::dequeued, "dequeued"));
    NPURIG_TRY(compare(check.has_refused_full(), check.refused_full(), &Counters::refused_full,
                       "refused_full"));
    return compare(check.has_refused_empty(), check.refused_empty(), &Counters::refused_empty,
                   "refused_empty");
  }

  [[nodiscard]] Result<> check_program(const scenario::Program& check) const {
    const ProgramResult& program = *evidence_.program;
    if (check.has_exit_status() && program.ending->status != check.exit_status()) {
      return fail("expected the exit status {}, but the program {}", check.exit_status(),
                  program.ending->describe());
    }
    if (program.truncated) return fail("the program wrote more output than can be checked");
    if (const Result<> result = check_text(check.output(), program.output); !result) {
      return fail_in("its output", result.error());
    }
    const Result<> result = check_text(check.error_output(), program.error_output);
    return result ? result : fail_in("its error output", result.error());
  }

  const Evidence& evidence_;
  const Script& script_;
  const device::State& state_;

  std::optional<std::vector<std::string>> files_;
};

}  // namespace

bool mentions(const device::Finding& finding, std::string_view text) {
  return fmt::format("{}: {}", finding.kind.view(), finding.text.view()).find(text) !=
         std::string::npos;
}

std::span<const device::Finding> findings_of(const device::State& state) {
  return {state.findings.data(), state.finding_count};
}

std::vector<Result<>> run_checks(std::span<const Check* const> checks, const Evidence& evidence) {
  Checker checker(evidence);
  std::vector<Result<>> results;
  results.reserve(checks.size());
  for (const Check* check : checks) results.push_back(checker.run(*check));
  return results;
}

}  // namespace npurig::engine
