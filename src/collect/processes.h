/* Describes each process that was named or brought along. */
#pragma once

#include "collect/source.h"

extern const struct source processes_source;
