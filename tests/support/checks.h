// Assertions on Result values, and RapidCheck properties as GoogleTest tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <stdexcept>
#include <string>

#include "system/base/result.h"

namespace npurig::test {

// The value of a Result that has to be one. An error ends the test with its message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The message of a Result that has to be an error.
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

// Runs `property` on generated cases. A failing case is shrunk, printed and fails the test.
template <class Property>
void check_property(Property property) {
  EXPECT_TRUE(rc::check(property));
}

}  // namespace npurig::test
