/* The header that most ACL programs include. */
#pragma once

#include "acl_rt.h"
