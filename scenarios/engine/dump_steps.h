// Steps that dump tensors from a device process, through system/dump.
#pragma once

#include <map>

#include "scenarios/engine/actor.h"
#include "system/dump/device_dumper.h"

namespace npurig::engine {

class DumpSteps {
 public:
  explicit DumpSteps(Actor& actor) : actor_(actor) {}

  Result<Action> prepare_dump(const scenario::UdfDump& step);

 private:
  Result<dump::DeviceDumper*> dumper_for(const std::string& folder);

  Actor& actor_;
  std::map<std::string, dump::DeviceDumper> dumpers_;
};

}  // namespace npurig::engine
