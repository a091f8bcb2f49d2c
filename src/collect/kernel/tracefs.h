/* The kernel's descriptions of its tracepoints, read without leaving a mount behind. */
#pragma once

#include <event-parse.h>
#include <stdint.h>

#include "base/error.h"
#include "base/table.h"

struct tracefs {
	int fd;
	struct tep_handle *formats;
	struct table strings; /* by their address in the kernel */
};

/* Close it even after an error. */
int tracefs_open(struct tracefs *tracefs, struct error *err);
void tracefs_close(struct tracefs *tracefs);

/* NULL if this kernel has no such tracepoint. */
struct tep_event *tracefs_event(struct tracefs *tracefs, const char *system, const char *name);

/* The constant string that a tracepoint gave by its address, or NULL. */
const char *tracefs_string(struct tracefs *tracefs, uint64_t address);
