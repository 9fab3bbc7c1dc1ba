// The functions that a 64-bit ELF library exports.
#pragma once

#include <set>
#include <string>

#include "system/base/bytes.h"
#include "system/base/result.h"

namespace npurig::lab {

Result<std::set<std::string>> exported_functions(ByteView library);

// Makes them local, so that only the library itself can still reach them.
Result<> hide_functions(std::span<std::byte> library, const std::set<std::string>& names);

}  // namespace npurig::lab
