/* Result codes of ACL and of the runtime. They are plain ints in both languages. */
#pragma once

#ifdef __cplusplus
#define NPURIG_CODE(name, value) static const int name = value;
#include "../../npurig/acl_codes.def"
#else
#define NPURIG_CODE(name, value) name = (value),
enum {
#include "../../npurig/acl_codes.def"
};
#endif
#undef NPURIG_CODE
