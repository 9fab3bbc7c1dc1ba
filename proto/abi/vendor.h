// Every vendor header that the function table needs.
#pragma once

#include "acl/acl_prof.h"
#include "acl/acl_tdt.h"
#include "acl/acl_tdt_queue.h"
#include "driver/ascend_hal.h"
#include "runtime/rt.h"
