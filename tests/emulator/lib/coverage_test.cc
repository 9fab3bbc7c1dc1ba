// docs/coverage.md is made from the function table. NPURIG_UPDATE_DOCS=1 rewrites it.
#include <fstream>

#include "proto/abi/functions.h"
#include "tests/support/checks.h"
#include "tests/support/command.h"

namespace npurig::test {
namespace {

constexpr std::string_view kIntroduction = R"(# Coverage

The functions of the drop-in libraries. They follow the published sources of CANN 9.1.0: the runtime
at commit 681ef7610, and the driver at ef377e9. None has been compared with an NPU.

- **source**: modelled on that source.
- **assumed**: modelled, and the note gives what the source leaves open or where the model departs.
- **no effect**: accepted, and the note says why that is right.
- **unsupported**: fails, and raises a finding.

A function that is not listed is not exported, so a program that needs it fails to link or to load.
This page is generated from the function table.
)";

std::string coverage_page() {
  constexpr std::array kFidelities{"source", "assumed", "no effect", "unsupported"};
  std::string page(kIntroduction);
  std::string_view library;
  for (const abi::FunctionInfo& function : abi::functions()) {
    if (std::exchange(library, function.library) != function.library) {
      page += fmt::format("\n## {}\n\n| Function | Status | Note |\n|---|---|---|\n", library);
    }
    page += fmt::format("| `{}` | {} | {} |\n", function.name,
                        kFidelities.at(static_cast<std::size_t>(function.fidelity)), function.note);
  }
  return page;
}

TEST(Coverage, ThePageMatchesTheFunctionTable) {
  const std::string path = source("docs/coverage.md");
  const char* update = std::getenv("NPURIG_UPDATE_DOCS");  // NOLINT(concurrency-mt-unsafe)
  if (update != nullptr) std::ofstream(path) << coverage_page();
  EXPECT_EQ(text_of(must(read_file(path, 1 << 20)).view()), coverage_page());
}

TEST(Coverage, EachDepartureHasItsReason) {
  for (const abi::FunctionInfo& function : abi::functions()) {
    const bool departs = function.fidelity == abi::Fidelity::kAssumed ||
                         function.fidelity == abi::Fidelity::kNoEffect;
    EXPECT_FALSE(departs && function.note.empty()) << function.name;
  }
}

}  // namespace
}  // namespace npurig::test
