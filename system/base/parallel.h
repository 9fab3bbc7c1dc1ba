// Work that is spread over the machine's cores, in real time.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace npurig {

// Those on which this thread may run. Never empty.
std::vector<int> usable_cores();

// Calls `work` for each index below `count`, on up to `threads` threads, of which the caller is
// one. An exception ends the work early, and is thrown again here.
void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work);

}  // namespace npurig
