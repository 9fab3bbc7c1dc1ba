// One call on its way from a pass-through library, through the lab's core, to the real library.
#pragma once

#include "proto/abi/functions.h"

namespace npurig::lab {

struct Passage {
  abi::Function function;
  const char* library;     // The real one has the same name.
  void* const* arguments;  // Each points to the bytes of one.
  void* result;
  void (*invoke)(const Passage& passage, void* address);
  void (*fail)(const Passage& passage, int code);
};

}  // namespace npurig::lab

// Sets the result, one way or the other.
extern "C" [[gnu::visibility("default")]] void npurig_lab_pass(const npurig::lab::Passage& passage);
