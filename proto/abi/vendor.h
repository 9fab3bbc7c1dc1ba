// Every vendor header that the function table needs.
#pragma once

#include "acl/acl_tdt.h"
#include "driver/ascend_hal.h"
#include "runtime/rt.h"
