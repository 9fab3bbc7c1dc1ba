// The names of ops and other elements, in the forms that records carry.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "system/profiling/reporter.h"

namespace npurig::profiling {

// A name as text if it fits with its terminator, and else as its hash.
template <std::size_t Capacity>
struct NameField {
  std::uint8_t is_text = 0;
  std::array<std::uint8_t, 7> reserved{};
  std::array<char, Capacity> data{};

  static NameField of(std::string_view name, Reporter& reporter) {
    NameField field{.is_text = name.size() < Capacity};
    if (field.is_text) {
      name.copy(field.data.data(), name.size());
    } else {
      store(field.data.data(), reporter.hash(name));
    }
    return field;
  }
};

using OpNameField = NameField<120>;  // The vendor's MsprofMixData.
using OpTypeField = NameField<56>;   // The vendor's MsprofGeOpType.

// The names that an engine has registered, each with its hash once it has one. Thread-safe.
class ElementNames {
 public:
  void add(std::string_view name);
  void hash(std::string_view name, Reporter& reporter);
  void hash_all(Reporter& reporter);

  // Empty for a name that is unknown, or known only as text.
  [[nodiscard]] std::optional<std::uint64_t> hash_of(std::string_view name) const;

 private:
  mutable std::mutex mutex_;  // Never held across a call of the reporter.
  std::map<std::string, std::optional<std::uint64_t>, std::less<>> hashes_;
};

}  // namespace npurig::profiling
