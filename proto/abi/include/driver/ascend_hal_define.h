/* Another of the vendor's names for a part of ascend_hal.h. */
#pragma once

#include "ascend_hal.h"
