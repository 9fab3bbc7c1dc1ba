/* For builds that expect the folder base on the include path. */
#pragma once

#include "base/dlog_pub.h"
