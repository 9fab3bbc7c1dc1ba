// Tensors as scenarios write them.
#pragma once

#include <string>
#include <vector>

#include "proto/scenario.pb.h"
#include "scenarios/engine/source.h"
#include "system/tensor/tensor.h"

namespace npurig::engine {

using TensorSpecs = google::protobuf::RepeatedPtrField<scenario::Tensor>;

// Finds all that would make make_tensor fail, without filling a large tensor.
Result<> check_tensor(const scenario::Tensor& spec, const std::string& folder, const Place& place);

// Room for tensors that are in memory at the same time.
struct TensorRoom {
  std::string_view owner = "one list";
  std::uint64_t limit_gib = 16;
  std::uint64_t used_bytes = 0;
};

// The same for the repeated field `field` of `block`. Unless it is given one, it has a room of its
// own.
Result<> check_tensors(const TensorSpecs& specs, const std::string& folder, const Place& block,
                       std::string_view field, TensorRoom* room = nullptr);

// `folder` confines the name of a .npy file.
Result<Tensor> make_tensor(const scenario::Tensor& spec, const std::string& folder);
Result<std::vector<Tensor>> make_tensors(const TensorSpecs& specs, const std::string& folder);

// Works on a vector of anything that has view().
template <class Tensors>
std::vector<TensorView> views_of(const Tensors& tensors) {
  std::vector<TensorView> views;
  views.reserve(tensors.size());
  for (const auto& tensor : tensors) views.push_back(tensor.view());
  return views;
}

// Fails with the first difference. `noun` names one of them in the message.
Result<> compare_tensors(std::string_view noun, std::span<const TensorView> expected,
                         std::span<const TensorView> actual);

}  // namespace npurig::engine
