/* The DPDK poll counters in one process: getting them in, keeping them armed, taking them out. */
#pragma once

#include "probe/area.h"
#include "probe/dpdk/layout.h"

struct dpdk_probe {
	const struct memory *memory;
	struct dpdk_tables tables;
	struct area *area;
	bool saw_port;			   /* some port has been started */
	bool left_out_of_room;		   /* which disarming wipes from the area */
	uint16_t linked_count[DPDK_SIDES]; /* the queues known to have our callback */
};

/* Puts the stub in the process, where nothing runs it yet. memory must outlive the probe. */
int dpdk_probe_open(struct dpdk_probe **out, const struct memory *memory,
		    const struct dpdk_tables *tables, struct error *err);

/*
 * Arms what is not armed and renews the lease: call it at once, and then on every tick. Returns as
 * area_renew() does.
 */
int dpdk_probe_tend(struct dpdk_probe *probe);

/* Whether the stub has given up, for want of room. */
bool dpdk_probe_is_out_of_room(const struct dpdk_probe *probe);

/* Whether the program has more ports than the stub counts. */
bool dpdk_probe_misses_ports(const struct dpdk_probe *probe);

/* Disarms, unless another whystall still watches. The counters stay readable. */
void dpdk_probe_leave(struct dpdk_probe *probe);

/* Accepts NULL. */
void dpdk_probe_close(struct dpdk_probe *probe);
