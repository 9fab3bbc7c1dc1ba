#include "scenarios/engine/tensors.h"

#include <algorithm>
#include <cmath>

#include "system/base/text.h"
#include "system/tensor/elements.h"
#include "system/tensor/npy.h"

namespace npurig::engine {
namespace {

constexpr std::uint64_t kLargestTensorBytes = std::uint64_t{8} << 30;
constexpr int kLargestRank = 128;
constexpr double kLargestExactDouble = 9'007'199'254'740'992.0;  // 2^53

Result<DataType> type_of(const scenario::Tensor& spec) {
  std::string name = scenario::DataType_Name(spec.dtype());
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  const std::optional<DataType> type = data_type_from_name(name);
  if (!type) return fail("the tensor needs a dtype, such as FLOAT32");
  return *type;
}

std::size_t value_count(const scenario::Tensor& spec) {
  return spec.values_size() + spec.int_values_size() + spec.uint_values_size();
}

Result<> store_value(const scenario::Tensor& spec, DataType type, int index, std::byte* target) {
  if (!spec.int_values().empty()) return store_integer(type, spec.int_values(index), target);
  if (!spec.uint_values().empty()) return store_unsigned(type, spec.uint_values(index), target);
  const bool is_integer =
      info(type).kind == TypeKind::kSigned || info(type).kind == TypeKind::kUnsigned;
  if (is_integer && std::abs(spec.values(index)) >= kLargestExactDouble) {
    return fail("values are not exact from 2^53 on; use int_values");
  }
  return store_number(type, spec.values(index), target);
}

Result<Bytes> encode_values(const scenario::Tensor& spec, DataType type) {
  if (info(type).kind == TypeKind::kOpaque) {
    return fail("a tensor of {} takes a random_seed, not values", info(type).name);
  }
  Bytes encoded(value_count(spec) * number_bytes(type));
  for (std::size_t i = 0; i < value_count(spec); ++i) {
    const auto stored =
        store_value(spec, type, static_cast<int>(i), encoded.data() + (i * number_bytes(type)));
    if (!stored) return fail_in(fmt::format("value {}", i + 1), stored.error());
  }
  return encoded;
}

Result<Tensor> read_tensor(const scenario::Tensor& spec, const std::string& folder) {
  NPURIG_ASSIGN(const Folder files, Folder::open(folder));
  NPURIG_ASSIGN(const Bytes content, files.read(spec.npy(), kLargestTensorBytes));
  Result<Tensor> tensor = parse_npy(content.view());
  if (!tensor) return fail_in(printable(spec.npy()), tensor.error());
  if ((spec.dtype() != scenario::NO_DTYPE && type_of(spec) != tensor->type) ||
      (!spec.shape().empty() && !std::ranges::equal(spec.shape(), tensor->shape))) {
    return fail("{} holds {}, which is not the dtype and shape given", printable(spec.npy()),
                describe(tensor->type, tensor->shape));
  }
  return tensor;
}

// A tensor whose data, if `size_bytes` is larger, is still to be repeated or made from the seed.
struct Plan {
  Tensor tensor;
  std::uint64_t size_bytes = 0;
};

Result<Plan> plan_generated(const scenario::Tensor& spec) {
  Plan plan;
  NPURIG_ASSIGN(plan.tensor.type, type_of(spec));
  const DataType type = plan.tensor.type;
  if (type == DataType::kString) return fail("give a string as text: \"...\"");
  if (spec.shape_size() > kLargestRank) return fail("the rank is above {}", kLargestRank);
  plan.tensor.shape.assign(spec.shape().begin(), spec.shape().end());

  const std::size_t numbers_per_element = info(type).kind == TypeKind::kComplex ? 2 : 1;
  const std::size_t given = value_count(spec) / numbers_per_element;
  if (value_count(spec) % numbers_per_element != 0)
    return fail("a complex element takes two values");
  if (spec.shape().empty() && given > 1) plan.tensor.shape = {static_cast<std::int64_t>(given)};
  NPURIG_ASSIGN(plan.size_bytes, byte_size(type, plan.tensor.shape));
  if (plan.size_bytes > kLargestTensorBytes) {
    return fail("the tensor has {} bytes, and the limit is 8 GiB", plan.size_bytes);
  }
  NPURIG_ASSIGN(const std::uint64_t count, element_count(plan.tensor.shape));
  if (spec.has_random_seed() || (count == 0 && given == 0)) return plan;
  if (given == 0)
    return fail("the tensor needs values, int_values, a random_seed, an npy file or text");
  if (given != 1 && given != count) {
    return fail("{} has {}, but {} are given", describe(type, plan.tensor.shape),
                count_of(count, "element"), given);
  }
  NPURIG_ASSIGN(plan.tensor.data, encode_values(spec, type));
  return plan;
}

Result<Plan> plan_tensor(const scenario::Tensor& spec, const std::string& folder) {
  const std::array sources{!spec.values().empty(),
                           !spec.int_values().empty(),
                           !spec.uint_values().empty(),
                           spec.has_random_seed(),
                           spec.has_npy(),
                           spec.has_text()};
  if (std::ranges::count(sources, true) > 1) {
    return fail("give only one of values, int_values, uint_values, random_seed, npy and text");
  }
  if (!spec.has_npy() && !spec.has_text()) return plan_generated(spec);
  Plan plan;
  if (spec.has_npy()) {
    NPURIG_ASSIGN(plan.tensor, read_tensor(spec, folder));
  } else if (!spec.shape().empty() ||
             (spec.dtype() != scenario::NO_DTYPE && spec.dtype() != scenario::STRING)) {
    return fail("text has no shape, and its dtype is STRING");
  } else {
    plan.tensor = {.type = DataType::kString, .shape = {}, .data = Bytes(bytes_of(spec.text()))};
  }
  plan.size_bytes = plan.tensor.data.size();
  return plan;
}

}  // namespace

Result<> check_tensor(const scenario::Tensor& spec, const std::string& folder, const Place& place) {
  const Result<Plan> plan = plan_tensor(spec, folder);
  if (!plan) return place.fail("{}", plan.error().message);
  return {};
}

Result<Tensor> make_tensor(const scenario::Tensor& spec, const std::string& folder) {
  NPURIG_ASSIGN(Plan plan, plan_tensor(spec, folder));
  Tensor& tensor = plan.tensor;
  if (tensor.data.size() == plan.size_bytes) return std::move(tensor);
  const Bytes element = std::exchange(tensor.data, Bytes(plan.size_bytes));
  if (spec.has_random_seed()) {
    fill_random(tensor.type, spec.random_seed(), tensor.data.span());
  } else if (plan.size_bytes != 0) {
    std::size_t filled = copy_bytes(element.view(), tensor.data.data()) - tensor.data.data();
    for (; filled < plan.size_bytes; filled *= 2) {
      copy_bytes(tensor.data.view().first(std::min<std::size_t>(filled, plan.size_bytes - filled)),
                 tensor.data.data() + filled);
    }
  }
  return std::move(tensor);
}

Result<> check_tensors(const TensorSpecs& specs, const std::string& folder, const Place& block,
                       std::string_view field, TensorRoom* room) {
  TensorRoom own;
  if (room == nullptr) room = &own;
  for (int i = 0; i < specs.size(); ++i) {
    const Result<Plan> plan = plan_tensor(specs[i], folder);
    if (!plan) return block.at(field, i).fail("{}", plan.error().message);
    room->used_bytes += plan->size_bytes;
    if (room->used_bytes > room->limit_gib << 30)
      return block.at(field, i).fail("the tensors of {} have more than {} GiB", room->owner,
                                     room->limit_gib);
  }
  return {};
}

Result<std::vector<Tensor>> make_tensors(const TensorSpecs& specs, const std::string& folder) {
  std::vector<Tensor> tensors;
  for (const scenario::Tensor& spec : specs) {
    NPURIG_ASSIGN(tensors.emplace_back(), make_tensor(spec, folder));
  }
  return tensors;
}

Result<> compare_tensors(std::string_view noun, std::span<const TensorView> expected,
                         std::span<const TensorView> actual) {
  if (expected.size() != actual.size()) {
    return fail("expected {}, but got {}", count_of(expected.size(), noun), actual.size());
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (const auto difference = first_difference(expected[i], actual[i])) {
      return fail("{} {} of {}: {}", noun, i + 1, expected.size(), *difference);
    }
  }
  return {};
}

}  // namespace npurig::engine
