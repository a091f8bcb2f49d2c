/*
 * An executable file that processes have mapped. All who map it share one binary, which is read
 * into a module only when it is first sampled. This header is for use within the layer.
 */
#pragma once

#include "base/table.h"
#include "symbols/locate.h"
#include "symbols/module.h"

#define BINARIES_KEPT 32

struct binary {
	uint64_t id;
	unsigned users;
	struct binary **slot; /* in the registry, until a newer file takes its place */
	char *path;	      /* without " (deleted)" */
	struct mapping file;
	struct located found; /* the handle is -1 unless it is being held */
	bool tried;
	struct module *module;

	/* Only for one that another tool recorded; see past.h. */
	struct past_file *past;
	char *local_path; /* where the same build was found */
	bool has_no_code; /* only its debug file was */
};

typedef struct binary *binary_pointer;

/* A zeroed registry is empty. */
struct binaries {
	struct table by_identity;
	struct table past;
	struct debuginfod debuginfod;
	unsigned held_handles;
	/* The last ones read outlive their processes, since scripts run the same programs again. */
	struct binary *kept[BINARIES_KEPT];
	size_t read_count;
};

/* It has no users yet. */
struct binary *binary_new(const struct mapping *mapping, uint64_t id);

/* Returns NULL for anonymous memory. Otherwise the caller becomes a user. A new one gets the id. */
struct binary *binary_get(struct binaries *binaries, pid_t pid, const struct mapping *mapping,
			  uint64_t id);
void binary_release(struct binaries *binaries, struct binary *binary);

/* Reads the binary, which the process has mapped from start to end, and sets its module if it can.
 */
void binary_read(struct binaries *binaries, struct binary *binary, pid_t pid, uint64_t start,
		 uint64_t end);

/* Reads from its file again. False if that has gone or changed. */
bool binary_read_bytes(const struct binary *binary, pid_t pid, uint64_t offset, void *bytes,
		       size_t size);

/* The vDSO of the running kernel, or NULL. */
struct object *binary_own_vdso(void);

void binaries_free(struct binaries *binaries);
