/* Another of the vendor's names for a part of rt.h. */
#pragma once

#include "rt.h"
