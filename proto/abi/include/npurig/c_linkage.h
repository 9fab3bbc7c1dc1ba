/* Lets one header serve C and C++. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define NPURIG_BEGIN_C extern "C" {
#define NPURIG_END_C }
#else
#define NPURIG_BEGIN_C
#define NPURIG_END_C
#endif

/* Turns a row of a function table into a prototype. */
#define NPURIG_PROTOTYPE(name, result, parameters, ...) result name parameters;
