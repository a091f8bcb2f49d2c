/* The source of which NUMA nodes hold the program's data. */
#pragma once

#include "collect/source.h"

extern const struct source residence_source;

/* Records it now, for one process. tid is a live thread of it. */
void residence_describe(struct writer *writer, pid_t pid, pid_t tid);
