// What `npuprof export` does once its arguments are known.
#pragma once

#include <string>

namespace npurig::prof {

constexpr int kNotExported = 1;
constexpr int kBadUsage = 2;

// Prints what it wrote, and to the error stream what it skipped. Returns the exit status.
int run_export(const std::string& input, const std::string& out);

}  // namespace npurig::prof
