// Finds the mistakes in expect blocks.
#include "scenarios/engine/debugger_checks.h"
#include "scenarios/engine/field_checks.h"
#include "scenarios/engine/tensors.h"
#include "scenarios/engine/validate.h"

namespace npurig::engine {
namespace {

using scenario::Check;

Result<> check_pattern(const Place& block, std::string_view pattern) {
  if (pattern.find("**") != std::string_view::npos) {
    return block.at("path").fail("** means nothing here; a folder stands for all files below it");
  }
  return check_path(block, "path", pattern);
}

Result<> check_folder(const Place& block, std::string_view path) {
  if (path.find_first_of("*?") != std::string_view::npos)
    return block.at("path").fail(
        "this check takes no * or ?; it looks at all that is below a folder");
  return check_path(block, "path", path);
}

Result<> check_text(const scenario::Text& text, const Place& place) {
  const auto is_empty = [](const std::string& part) { return part.empty(); };
  if ((!text.has_equals() && text.contains().empty() && text.lacks().empty()) ||
      std::ranges::any_of(text.contains(), is_empty)) {
    return place.fail("this checks nothing; give equals, contains or lacks");
  }
  return {};
}

}  // namespace

Result<> validate_check(const Check& check, const Script& script, Use use, const Place& block) {
  const Place place = block.at(chosen_field(check));
  const std::uint32_t last_device = script.device_count() - 1;
  switch (check.subject_case()) {
    case Check::kNpyFile:
      NPURIG_TRY(check_pattern(place, check.npy_file().path()));
      return check_tensor(check.npy_file().tensor(), script.folder, place.at("tensor"));
    case Check::kDumpFile:
      NPURIG_TRY(check_pattern(place, check.dump_file().path()));
      NPURIG_TRY(check_tensors(check.dump_file().input(), script.folder, place, "input"));
      return check_tensors(check.dump_file().output(), script.folder, place, "output");
    case Check::kTextFile:
      NPURIG_TRY(check_pattern(place, check.text_file().path()));
      return check_text(check.text_file().text(), place.at("text"));
    case Check::kFiles:
      if (!check.files().has_count()) return place.fail("give the count of files that must match");
      return check_pattern(place, check.files().path());
    case Check::kProfiledSteps:
      return check_range(place, "device", check.profiled_steps().device(), 0, last_device);
    case Check::kFinding:
      if (check.finding().contains().empty())
        return place.fail("give text that the finding contains");
      if (check.finding().any_count() && check.finding().has_count())
        return place.fail("give count or any_count");
      return {};
    case Check::kProfile: return check_folder(place, check.profile().path());
    case Check::kQueue:
      if (!check.queue().has_enqueued() && !check.queue().has_dequeued() &&
          !check.queue().has_refused_full() && !check.queue().has_refused_empty()) {
        return place.fail("this checks nothing; give a total, such as enqueued");
      }
      return {};
    case Check::kProgram:
      if (check.program().has_output())
        NPURIG_TRY(check_text(check.program().output(), place.at("output")));
      if (check.program().has_error_output()) {
        NPURIG_TRY(check_text(check.program().error_output(), place.at("error_output")));
      }
      return check_program_allowed(use, place);
    case Check::kWatch:
      NPURIG_TRY(check_folder(place, check.watch().path()));
      return validate_watch(check.watch(), place);
    case Check::kDumpedTensor:
      NPURIG_TRY(check_folder(place, check.dumped_tensor().path()));
      return check_tensor(check.dumped_tensor().tensor(), script.folder, place.at("tensor"));
    case Check::SUBJECT_NOT_SET: break;
  }
  return block.fail("this block checks nothing");
}

}  // namespace npurig::engine
