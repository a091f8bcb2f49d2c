/* The ports' names and the drivers' own counters, from a process's telemetry socket. */
#pragma once

#include "collect/source.h"
#include "probe/dpdk/layout.h"

struct ports;

/* Both must outlive it. The tables may be found later, or never. */
struct ports *ports_open(struct collection *collection, const struct memory *memory,
			 const struct dpdk_tables *tables);

/* Connects if need be, asks, and puts the answers. Those that are slow are put next time. */
void ports_tick(struct ports *ports, uint64_t now_ns);

/* The process is a secondary of that one, or of none that can be seen if it is 0. */
void ports_leave_to(struct ports *ports, pid_t primary);

/* DPDK's version, or "" until it is known. */
const char *ports_version(const struct ports *ports);

/* The next tick is the last, and asks for everything. */
void ports_stop(struct ports *ports);

/* Waits a little for answers that are still to come. */
void ports_close(struct ports *ports);
