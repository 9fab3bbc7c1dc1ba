// The whole of a drop-in library: the vendor's names from the table NPURIG_TABLE, each of which
// jumps into the core library.
#include "proto/abi/plain_arguments.h"
#include "proto/abi/vendor.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of definitions.
#define NPURIG_FUNCTION(name, result, parameters, arguments, ...) \
  extern "C" result npurig_##name parameters;                     \
  result name parameters { return npurig_##name arguments; }
// NOLINTEND(bugprone-macro-parentheses)
#include NPURIG_TABLE
