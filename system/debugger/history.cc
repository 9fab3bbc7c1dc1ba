#include "system/debugger/history.h"

#include <unistd.h>

#include <algorithm>

#include "system/base/input_file.h"
#include "system/base/text.h"

namespace npurig::debugger {

Result<std::vector<std::uint32_t>> parse_history(std::string_view text) {
  std::vector<std::uint32_t> iterations;
  std::size_t line_number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++line_number;
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) continue;
    const std::optional iteration = number_in<std::uint32_t>(line);
    if (!iteration) return fail("line {}: {} is not an iteration", line_number, quote(line));
    iterations.push_back(*iteration);
  }
  std::ranges::sort(iterations);
  return iterations;
}

History::Previous History::before(const Place& folder, std::uint32_t iteration) {
  Previous previous;
  if (iteration > 0) previous.iteration = iteration - 1;
  if (folder.rank_folder.empty()) return previous;

  const std::string path = fmt::format("{}/execution_order/ms_global_execution_order_graph_{}.csv",
                                       folder.rank_folder, folder.graph.value_or(0));
  const auto [entry, is_new] = by_path_.try_emplace(path);
  auto& iterations = entry->second;
  if (is_new && access(path.c_str(), F_OK) == 0) {
    auto parsed = InputFile::open(path).and_then(
        [](const InputFile& file) { return parse_history(text_of(file.content())); });
    if (parsed) {
      iterations = *std::move(parsed);
    } else {
      errors.push_back(fmt::format("{}: {}", printable(path), parsed.error().message));
    }
  }
  previous.lacks_file = !iterations;
  if (!iterations) return previous;
  const auto at = std::ranges::lower_bound(*iterations, iteration);
  return at == iterations->begin() ? Previous{} : Previous{.iteration = *std::prev(at)};
}

}  // namespace npurig::debugger
