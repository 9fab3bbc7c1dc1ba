// Steps that dump tensors through system/dump, and that change the files of a dump.
#pragma once

#include <map>

#include "scenarios/engine/actor.h"
#include "system/dump/dumper.h"

namespace npurig::engine {

// What a launcher does for a device process on hardware. Returns the pid of its host process.
Result<std::int32_t> bind_to_host();

class DumpSteps {
 public:
  explicit DumpSteps(Actor& actor) : actor_(actor) {}

  Result<Action> prepare_dump(const scenario::UdfDump& step);
  Result<> change_file(const scenario::File& step) const;

 private:
  Result<dump::Dumper*> dumper_for(const std::string& folder);

  Actor& actor_;
  std::map<std::string, std::unique_ptr<dump::Dumper>> dumpers_;
};

}  // namespace npurig::engine
