// Any bytes stand for a generated scenario, which must pass from end to end.
#include <cstdlib>

#include "scenarios/engine/batch.h"
#include "scenarios/search/plan.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace npurig;
  const search::Plan plan = search::plan_from_bytes({data, size});
  if (std::ranges::all_of(plan, &search::Part::empty)) return 0;
  const engine::Order order{.path = "generated", .text = search::render(plan), .seed = size};
  const auto reports = engine::run_all({&order, 1}, {.run = {.timeout = std::chrono::minutes(1)}});
  if (reports && reports->front().status == engine::Status::kPassed) return 0;
  fmt::print(stderr, "seed: {}\n{}\n{}\n", size, *order.text,
             reports ? to_text(reports->front()) : reports.error().message);
  std::abort();
}
