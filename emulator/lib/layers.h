// The vendor's functions inside the core library. Each exists three times, all from one table row:
//   npurig_<name>      finds the calling thread, keeps errno and lets no exception out
//   Gate::<name>       lets another task run, applies fault rules and writes the trace
//   Behaviour::<name>  is the function itself, and reaches lower layers through their gates
#pragma once

#include "emulator/lib/client.h"

namespace npurig::emulator {

class Gate {
 public:
  explicit Gate(Client& client) : client_(client) {}

#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "proto/abi/all_functions.def"

 private:
  Client& client_;
};

class Behaviour {
 public:
  explicit Behaviour(Client& client) : client_(client), session_(client.session), lower_(client) {}

#define NPURIG_FUNCTION NPURIG_PROTOTYPE
#include "proto/abi/all_functions.def"

 private:
  Client& client_;
  Session& session_;
  Gate lower_;
};

// The runtime's code for one of the driver's.
rtError_t from_driver(int code);

}  // namespace npurig::emulator
