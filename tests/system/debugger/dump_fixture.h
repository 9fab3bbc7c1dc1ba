// A dump that a test writes file by file, and short ways to ask the debugger about it.
#pragma once

#include <gtest/gtest.h>

#include "system/debugger/debugger.h"
#include "system/format/dump_file.h"
#include "tests/support/command.h"

namespace npurig::debugger {

using Floats = std::vector<float>;

class DebuggerTest : public testing::Test {
 protected:
  // The path of an output in a MindSpore dump.
  static std::string at(int iteration, const std::string& node, int slot = 0, int time = 1);
  static std::string npy_file(int version, std::string_view descr, bool fortran_order,
                              std::string_view shape, std::string_view data);

  template <class T = float>
  void npy(const std::string& path, const std::vector<T>& values,
           DataType type = DataType::kFloat32) {
    npy_bytes(path, {type, Shape{std::ssize(values)}, std::as_bytes(std::span(values))});
  }
  void npy_bytes(const std::string& path, const TensorView& tensor);
  void raw(const std::string& path, const char* op, float input, float output);
  void raw(const std::string& path, const dump::TensorEntry& output, ByteView data);

  // These three have a memory limit of 1 MiB.
  Debugger open();
  Debugger watching(const std::string& condition, std::vector<WatchedNode> nodes);
  Statistics statistics_of(const std::string& node, std::uint32_t slot = 0);

  // The errors, and then for each hit "<node>:<slot>", any values that hit, and any error code.
  static std::vector<std::string> hits(const Debugger& debugger, std::uint32_t iteration = 0);
  std::vector<std::string> hits(const std::string& condition, std::uint32_t iteration = 0,
                                const char* node = "*");

  test::ScratchFolder scratch_;
};

}  // namespace npurig::debugger
