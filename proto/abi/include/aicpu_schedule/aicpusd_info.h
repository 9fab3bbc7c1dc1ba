/* For builds that expect the folder aicpu_sched on the include path. */
#pragma once

#include "../aicpu_sched/aicpu_schedule/aicpusd_info.h"
