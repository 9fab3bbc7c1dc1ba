/* For builds that expect the driver's folder on the include path. */
#pragma once

#include "driver/ascend_hal.h"
