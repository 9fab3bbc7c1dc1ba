#include "emulator/lib/handle_table.h"

namespace npurig::emulator {

void report_bad_handle(device::Caller& caller, std::string_view noun, const HandleHistory* history,
                       std::uint32_t generation, bool freeing) {
  device::Txn txn(caller);
  if (history == nullptr || generation % 2 == 0 || generation > history->generation) {
    report(txn, device::Severity::kError, "wild handle",
           fmt::format("the argument is not a {} of this process", noun));
    return;
  }
  const device::State& state = txn.state();
  report(txn, device::Severity::kError, freeing ? "double free" : "stale handle",
         history->generation == generation + 1
             ? fmt::format("this {}, from {}, was destroyed by {}", noun,
                           describe(state, history->made), describe(state, history->freed))
             : fmt::format("this {} was destroyed long ago", noun));
}

}  // namespace npurig::emulator
