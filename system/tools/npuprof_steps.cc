// The steps of one device: their spans, and step_trace.csv.
#include <tuple>

#include "system/tools/npuprof_parts.h"

namespace npurig::prof {
namespace {

constexpr std::uint8_t kFlipKind = 14;  // Notes a wrap of task ids, which the times tell as well.
constexpr std::uint64_t kFirstStepLane = 70000;

enum Tag : std::uint16_t {
  kModelBegin = 0,
  kModelEnd = 1,
  kForwardBegin = 2,
  kBackwardEnd = 3,
  kStepBegin = 60000,
  kStepEnd = 60001,
};

using MaybeTime = std::optional<std::uint64_t>;

struct Step {
  std::uint64_t model = 0;
  std::uint64_t number = 0;
  std::uint64_t begin_ns = 0;
  std::uint64_t end_ns = 0;
  MaybeTime forward_ns;
  MaybeTime backward_ns;
};

std::vector<StepMark> read_marks(Reader& reader, std::uint32_t device) {
  std::vector<StepMark> marks;
  reader.for_each<StepMark>(device, Content::kStepMarks,
                            [&](const StepMark& mark, const Reader::Slice& slice) {
                              if (mark.kind == StepMark::kKind) return marks.push_back(mark);
                              if (mark.kind == kFlipKind) return;
                              reader.losses().skip(slice.name, "an unknown kind of record");
                            });
  return marks;
}

// The runs of a model are counted from 1, as the vendor's parser does, whatever their marks say.
// The user's own steps keep their numbers. The result is sorted by the steps' ends.
std::vector<Step> read_steps(Reader& reader, std::uint32_t device, const Clock& clock) {
  std::vector<Step> steps;
  std::map<std::uint64_t, std::uint64_t> runs;            // By model.
  std::map<std::pair<bool, std::uint64_t>, Step> opened;  // By model, or by the user's number.
  std::uint64_t unpaired = 0;
  for (const StepMark& mark : read_marks(reader, device)) {
    const std::uint64_t time_ns = clock.time_ns(mark.counter);
    const bool users = mark.tag == kStepBegin || mark.tag == kStepEnd;
    const std::pair key(users, users ? mark.step : mark.model);
    const auto open = opened.find(key);
    if (mark.tag == kModelBegin || mark.tag == kStepBegin) {
      if (open != opened.end()) ++unpaired;
      opened[key] = {mark.model, users ? mark.step : ++runs[mark.model], time_ns};
    } else if (mark.tag == kModelEnd || mark.tag == kStepEnd) {
      if (open == opened.end() || time_ns < open->second.begin_ns) {
        ++unpaired;
        continue;
      }
      open->second.end_ns = time_ns;
      steps.push_back(open->second);
      opened.erase(open);
    } else if (open != opened.end() && mark.tag == kForwardBegin) {
      open->second.forward_ns = time_ns;
    } else if (open != opened.end() && mark.tag == kBackwardEnd) {
      open->second.backward_ns = time_ns;
    }
  }
  reader.losses().skip(fmt::format("device_{}", device), "a step's start or end without the other",
                       unpaired + opened.size());
  std::sort(steps.begin(), steps.end(), [](const Step& a, const Step& b) {
    return std::tie(a.end_ns, a.model, a.number) < std::tie(b.end_ns, b.model, b.number);
  });
  return steps;
}

std::string between(MaybeTime begin_ns, MaybeTime end_ns) {
  if (!begin_ns || !end_ns || *end_ns < *begin_ns) return "N/A";
  return to_text(Duration{*end_ns - *begin_ns});
}

// The last end of any step before `time_ns`.
MaybeTime last_end_before(std::span<const Step> steps, MaybeTime time_ns) {
  const auto later = std::partition_point(steps.begin(), steps.end(), [&](const Step& step) {
    return time_ns && step.end_ns < *time_ns;
  });
  return later == steps.begin() ? std::nullopt : MaybeTime(later[-1].end_ns);
}

}  // namespace

void export_steps(Export& job, std::uint32_t device, const Source& source) {
  const std::vector<Step> steps = read_steps(job.reader, device, source.clock);
  const auto cell = [](MaybeTime ns) { return ns ? moment_cell(*ns) : "N/A"; };
  const auto text = [](MaybeTime ns) { return ns ? to_text(Moment{*ns}) : "N/A"; };
  std::map<std::uint64_t, std::uint64_t> lanes;  // By model.
  for (const Step& step : steps) {
    const std::string model = step.model == kNoModel ? "N/A" : std::to_string(step.model);
    const std::string duration = between(step.begin_ns, step.end_ns);
    job.step_trace.add_row(
        {std::to_string(device), std::to_string(step.number), cell(step.forward_ns),
         cell(step.backward_ns), cell(step.end_ns), duration,
         between(step.forward_ns, step.backward_ns), between(step.backward_ns, step.end_ns),
         between(last_end_before(steps, step.forward_ns), step.forward_ns), model});

    const std::uint64_t tid =
        kFirstStepLane + source.pid + lanes.try_emplace(step.model, lanes.size()).first->second;
    const Lane lane = job.timeline.lane(Layer::kHardware, source.pid, device, tid,
                                        fmt::format("Step Trace(Model ID:{})", model));
    job.timeline.span(fmt::format(R"("Iteration {}")", step.number), lane, step.begin_ns,
                      step.end_ns - step.begin_ns)
        << fmt::format(R"("Iteration ID":{},"FP Start":"{}","BP End":"{}",)"
                       R"x("Iteration End":"{}","Iteration Time(us)":{}}}}})x",
                       step.number, text(step.forward_ns), text(step.backward_ns),
                       text(step.end_ns), duration);
  }
}

}  // namespace npurig::prof
