// Processes and signals as descriptors, which unlike ids cannot come to mean another process, and
// the environment of this one.
#pragma once

#include <initializer_list>

#include "system/base/files.h"

namespace npurig {

// A descriptor that becomes readable when the process ends. Empty if there is no such process.
Descriptor open_process(int pid);

// Returns false if the process has already been waited for.
bool signal_process(const Descriptor& process, int signal);

// Blocks the signals, in this thread and in those that it starts, and returns a descriptor from
// which they can be read.
Result<Descriptor> catch_signals(std::initializer_list<int> signals);

// Empty if it is not set. Requires: no other thread changes the environment meanwhile.
std::string environment(const char* name);

}  // namespace npurig
