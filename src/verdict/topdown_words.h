/* Top-down's nodes in plain words. */
#pragma once

#include "analyze/cpu/tree.h"
#include "verdict/verdict.h"

/* As a step of the path to the bottleneck: "backend bound", "on memory", "on DRAM". */
const char *topdown_phrase(struct verdict *verdict, const struct metric *node);

/* For the deepest node on the path that there is advice for. */
const char *topdown_advice(const struct tree *tree);
