/* The code in one process's address space. */
#pragma once

#include "symbols/code.h"
#include "symbols/maps.h"
#include "symbols/symbols.h"

struct space;

/* If the process's main thread has ended, pid is the id of another. */
struct space *space_new(struct symbols *symbols, pid_t pid);
struct space *space_fork(const struct space *parent, pid_t pid);

/* Accepts NULL. */
void space_free(struct space *space);

/* Forgets every mapping. */
void space_exec(struct space *space);

/*
 * Adds a mapping in place of whatever it overlaps, unless it lacks PROT_EXEC. Call it soon after
 * the event: a deleted file, or one in a container, can be reached only while the process lives.
 * Files are known by device and inode, so leave perf_event_attr.build_id off.
 */
void space_map(struct space *space, const struct mapping *mapping);

/* Adds all that /proc/PID/maps lists now. */
int space_map_current(struct space *space, struct error *err);

bool space_has_code(struct space *space, uint64_t address);

/* Both work for any address, mapped or not. */
struct code_key space_key(struct space *space, uint64_t address);
void space_describe(struct space *space, uint64_t address, struct description *out);
