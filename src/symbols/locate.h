/* Finding the file behind one of the target's mappings. */
#pragma once

#include "base/located.h"
#include "symbols/maps.h"

/* Finds the very file that is mapped, by its path as we see it. This needs no living process. */
bool locate_by_name(struct located *file, const struct mapping *mapping);

/* Finds it through the process, which works in containers and for deleted files. */
bool locate_by_process(struct located *file, pid_t pid, const struct mapping *mapping);
