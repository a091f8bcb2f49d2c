/* One process that uses DPDK: its probe, its telemetry, and saying what cannot be had of them. */
#pragma once

#include "collect/source.h"

struct program;

/*
 * Returns NULL unless the process uses DPDK; otherwise probes it, if that is allowed. With
 * search_blindly, its memory is searched even if its mappings show no sign of DPDK.
 */
struct program *program_detect(struct collection *collection, pid_t pid, bool search_blindly);

/* Whether it is still starting, so that program_look() has something to do between ticks. */
bool program_wants_looks(const struct program *program);
void program_look(struct program *program);

/* Puts what has accrued. Returns false once the program has exited or called exec. */
bool program_tick(struct program *program, uint64_t now_ns);

/* Disarms. One more tick may follow. */
void program_stop(struct program *program);

/* Accepts NULL. */
void program_close(struct program *program);
