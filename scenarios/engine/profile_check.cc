#include "scenarios/engine/profile_check.h"

#include <algorithm>
#include <set>

#include "system/base/text.h"
#include "system/format/prof_reader.h"

namespace npurig::engine {
namespace {

using prof::Content;

Result<> check_host(const scenario::Profile& check, prof::Reader& reader) {
  std::set<std::string> calls;
  reader.for_each<prof::Call>(prof::kHostDevice, Content::kCalls,
                              [&](const prof::Call& call, const auto&) {
                                calls.insert(reader.names().type(call.head.level, call.head.type));
                              });
  for (const std::string& call : check.calls()) {
    if (!calls.contains(call)) return fail("there is no call of {}", quote(call));
  }
  std::vector<std::string> ops;
  reader.for_each<prof::NodeInfo>(prof::kHostDevice, Content::kNodes,
                                  [&](const prof::NodeInfo& node, const auto&) {
                                    ops.push_back(reader.names().text(node.op_name));
                                  });
  const auto [got, wanted] = std::ranges::mismatch(ops, check.ops());
  if (check.ops().empty() || (got == ops.end() && wanted == check.ops().end())) return {};
  return fail("expected op {} to be {}, but got {}", got - ops.begin() + 1,
              wanted == check.ops().end() ? "none" : quote(*wanted),
              got == ops.end() ? "none" : quote(*got));
}

// `kind` gives 0 for a start and 1 for an end.
template <class Record, class Kind>
Result<> check_spans(prof::Reader& reader, std::uint32_t device, Content content,
                     std::uint64_t expected, std::string_view noun, Kind kind) {
  std::array<std::uint64_t, 2> counts{};
  reader.for_each<Record>(device, content, [&](const Record& record, const auto&) {
    if (const std::size_t which = kind(record); which < counts.size()) ++counts[which];
  });
  if (counts[0] != counts[1])
    return fail("{} began, but {} ended", count_of(counts[0], noun), counts[1]);
  if (counts[0] != expected)
    return fail("expected {}, but got {}", count_of(expected, noun), counts[0]);
  return {};
}

}  // namespace

Result<> check_profile(const scenario::Profile& check, const Folder& output) {
  NPURIG_ASSIGN(prof::Reader reader, prof::Reader::open(output.path() + "/" + check.path()));
  NPURIG_TRY(check_host(check, reader));
  if ((check.device() != 0 || check.has_tasks() || check.has_steps()) &&
      !reader.sources().contains(check.device())) {
    return fail("device {} was not profiled", check.device());
  }
  if (check.has_tasks()) {
    NPURIG_TRY(check_spans<prof::TaskLog>(reader, check.device(), Content::kTaskLogs, check.tasks(),
                                          "task",
                                          [](const prof::TaskLog& log) { return log.kind; }));
  }
  if (check.has_steps()) {
    NPURIG_TRY(check_spans<prof::StepMark>(reader, check.device(), Content::kStepMarks,
                                           check.steps(), "step",
                                           [](const prof::StepMark& mark) { return mark.tag; }));
  }
  const std::vector<std::string> losses = reader.losses().messages();
  return losses.empty() ? Result<>() : fail("{}", losses[0]);
}

}  // namespace npurig::engine
