/* The header that most ACL programs include. */
#pragma once

#include "acl_dump.h"
#include "acl_rt.h"
