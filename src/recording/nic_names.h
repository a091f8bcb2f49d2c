#pragma once

#include "recording/writer.h"

/* Puts a layout's names, in as many records as they need. `layout` has all but first and names. */
void nic_names_put(struct writer *writer, uint64_t time_ns, struct nic_names_record layout,
		   const char *const *names, size_t count);
