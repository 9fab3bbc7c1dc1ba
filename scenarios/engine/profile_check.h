// Compares a PROF_* directory with what a scenario expects of it.
#pragma once

#include "proto/scenario.pb.h"
#include "system/base/files.h"

namespace npurig::engine {

Result<> check_profile(const scenario::Profile& check, const Folder& output);

}  // namespace npurig::engine
