#pragma once

#include "glossary/glossary.h"

/* Made at the first call, and kept. */
const struct subject *metric_terms(void);
