/* What a process has mapped, as /proc/PID/maps or a PERF_RECORD_MMAP2 tells it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* within the file */
	dev_t device;	 /* makedev(major, minor) */
	uint64_t inode;	 /* 0 if there is no file */
	int protection;	 /* PROT_READ, PROT_WRITE and PROT_EXEC */
	/* As the kernel gives it: "/lib/libx.so (deleted)", "[vdso]", "//anon" or empty. */
	const char *path;
};

/* In order of address. A zeroed list is empty. */
struct maps {
	ARRAY(struct mapping) list;
	struct arena paths;
};

/* Replaces the list's contents. */
int maps_read(struct maps *maps, pid_t pid, struct error *err);
void maps_free(struct maps *maps);

/* The mapping that holds the address, or NULL. */
const struct mapping *maps_at(const struct maps *maps, uint64_t address);

/* Whether it is of the process's main program. */
bool maps_is_program(const struct mapping *mapping, pid_t pid);

/* Our own program's path, or NULL. /proc/self/exe is the loader's if that was run. Free it. */
char *maps_own_program(void);

/* The first executable mapping whose file's base name starts with this, or NULL. */
const struct mapping *maps_library(const struct maps *maps, const char *prefix);
