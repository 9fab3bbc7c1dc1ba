#include <algorithm>
#include <array>
#include <utility>

#include "system/tdt/consumers.h"

namespace npurig::tdt {
namespace {

struct SummaryNames {
  std::string_view channel;
  std::string_view tag;
};

// In the order of SummaryKind.
constexpr auto kNames = std::to_array<SummaryNames>({
    {"ms_tensor_summary", "Tensor"},
    {"ms_image_summary", "Image"},
    {"ms_scalar_summary", "Scalar"},
    {"ms_histogram_summary", "Histogram"},
});

const SummaryNames& names_of(SummaryKind kind) { return kNames[static_cast<std::size_t>(kind)]; }

}  // namespace

std::string_view summary_channel(SummaryKind kind) { return names_of(kind).channel; }

std::optional<SummaryKind> summary_kind_of(std::string_view channel) {
  const auto* found = std::ranges::find(kNames, channel, &SummaryNames::channel);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<SummaryKind>(found - kNames.begin());
}

Consumer summarize(SummaryKind kind, std::function<Result<>(std::string tag, Tensor)> callback) {
  return [kind, callback = std::move(callback)](Output output) -> Result<> {
    if (output.has_string()) return fail("the output holds a string, which has no summary");
    const std::string tag = fmt::format("{}[:{}]", output.name, names_of(kind).tag);
    // The tensors are independent, so one that is refused does not hold back the others.
    Result<> first_error;
    for (Tensor& tensor : output.items) {
      Result<> taken = callback(tag, std::move(tensor));
      if (first_error) first_error = std::move(taken);
    }
    return first_error;
  };
}

}  // namespace npurig::tdt
