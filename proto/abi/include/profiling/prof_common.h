/* Another of the vendor's names for the profiling types. */
#pragma once

#include "aprof_pub.h"
