/*
 * Processes and kernels that another tool recorded, maybe long ago and elsewhere. What is at the
 * same path here may be another build, so nothing is named from a file until it is shown to be
 * the very one that ran.
 */
#pragma once

#include "symbols/object.h"
#include "symbols/space.h"

/* What is known of a mapped file, beside its device and inode. Zero or empty where unknown. */
struct past_file {
	char build_id[2 * BUILD_ID_MAX_BYTES + 1];
	uint64_t inode_generation;
	time_t mapped_before;
};

/* It never looks at a living process. The pid only names a JIT compiler's map. */
struct space *space_new_past(struct symbols *symbols, pid_t pid);
void space_map_past(struct space *space, const struct mapping *mapping,
		    const struct past_file *file);

struct missing_file {
	const char *path;
	bool has_build_id;
};

typedef ARRAY(struct missing_file) missing_files;

/* Appends those that were needed and not found. The paths last as long as the symbols. */
void symbols_list_missing(const struct symbols *symbols, missing_files *list);

/* Where perf keeps a file of this build, under a name such as "elf". The caller frees it. */
char *perf_cache_path(const char *build_id, const char *name);

/* Recorded ids have at most 20 bytes, and older ones are padded to that with zeros. */
bool build_id_is(const char *recorded, const char *actual);
