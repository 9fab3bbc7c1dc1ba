#include <span>

#include "emulator/daemon/daemon.h"
#include "system/base/text.h"

int main(int argc, char** argv) {
  using npurig::Descriptor;
  using namespace npurig::daemon;
  const std::span arguments(argv, argc);
  const std::optional task =
      argc == 3 ? npurig::number_in<npurig::device::Index>(arguments[1]) : std::nullopt;
  if (!task) {
    fmt::print(stderr, "npurigd is started by npurig. Try `npurig --help`.\n");
    return 2;
  }
  serve({.segments = {Descriptor(kControlDescriptor), Descriptor(kArenaDescriptor)},
         .listener = Descriptor(kSocketDescriptor),
         .script = Descriptor(kScriptDescriptor),
         .service_task = *task,
         .output_folder = arguments[2]},
        nullptr);
}
