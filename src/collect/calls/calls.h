#pragma once

#include "collect/source.h"

extern const struct source calls_source;
