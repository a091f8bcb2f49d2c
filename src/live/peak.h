/* A run of `peak`, which has no target and keeps its recording in memory. */
#pragma once

#include "recording/reader.h"

int peak_run(struct reader **out, struct error *err);
