/* One DPDK port as a NIC: its set-up and its extended statistics, from telemetry's answers. */
#pragma once

#include <jansson.h>

#include "collect/nic/tally.h"

/* Zeroed, it is a port that is not yet known. */
struct xstats {
	struct nic_record setup;
	const struct nic_driver *driver; /* NULL until its counters have shown it */
	struct nic_tally tally;
	struct arena strings;
};

/* `driver` may be empty. */
void xstats_take_info(struct xstats *xstats, struct writer *writer,
		      const struct dpdk_port_record *port, const json_t *info);

/* Each does nothing until the port is known. */
void xstats_take_counters(struct xstats *xstats, const json_t *counters, uint64_t read_ns);
void xstats_take_link(struct xstats *xstats, const json_t *link);
void xstats_take_queue(struct xstats *xstats, const json_t *queue, bool receives);

/* Leaves it zeroed. */
void xstats_free(struct xstats *xstats);
