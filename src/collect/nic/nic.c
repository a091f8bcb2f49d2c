/*
 * Reading a NIC's counters can take milliseconds of firmware commands, under a lock that the whole
 * network stack shares, so the dearer a reading is, the more seldom it is made.
 *
 * Some NICs refresh their counters about once a second. A reading in which theirs stood still is
 * held back, so that spans run from one refresh to the next.
 */
#include "collect/nic/nic.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <sys/param.h>

#include "collect/nic/ethtool.h"
#include "collect/nic/link.h"
#include "collect/nic/setup.h"
#include "collect/nic/tally.h"

#define PAUSE_PER_COST 100
#define LONGEST_PAUSE_NS NS_PER_S
#define LONGEST_LAG_NS (2500 * NS_PER_MS) /* after that, the NIC is just idle */
#define DESCRIBE_NS (10 * NS_PER_S)

#define LINK_COUNTER(name)                                                      \
	{                                                                       \
		NIC_LINK_PREFIX #name, offsetof(struct rtnl_link_stats64, name) \
	}

static const struct {
	const char *name;
	size_t offset;
} link_counters[] = {
	LINK_COUNTER(rx_packets),	LINK_COUNTER(rx_bytes),	      LINK_COUNTER(rx_errors),
	LINK_COUNTER(rx_dropped),	LINK_COUNTER(rx_over_errors), LINK_COUNTER(rx_crc_errors),
	LINK_COUNTER(rx_missed_errors), LINK_COUNTER(rx_fifo_errors), LINK_COUNTER(tx_packets),
	LINK_COUNTER(tx_bytes),		LINK_COUNTER(tx_errors),      LINK_COUNTER(tx_dropped),
};

struct watched {
	struct interface *interface;
	const struct nic_driver *driver;
	struct nic_tally tally;
	struct ethtool_stats *reading; /* the driver's values, then the link's, then the peer's */
	uint32_t driver_counters;
	bool has_peer;
	bool running;
	bool ever_found;
	uint64_t described_ns; /* 0 if it must be described again */
	uint64_t due_ns;
	uint64_t cost_ns; /* of the last reading */
	bool held;	  /* a reading has been held back since the last record */
	bool at_refresh;  /* the last record ended where the NIC refreshed its counters */
};

struct nic_watch {
	struct collection *collection;
	ARRAY(struct watched) nics;
	bool stopped;
};

static void describe(struct watched *nic, const struct link *link, uint64_t now_ns)
{
	ethtool_strings names = { 0 };
	struct arena arena = { 0 };
	struct link peer;

	interface_find_irqs(nic->interface);
	nic_describe(nic->interface, nic->tally.writer);
	ethtool_read_strings(nic->interface, ETH_SS_STATS, &names, &arena);
	nic->driver_counters = names.count;
	for (size_t i = 0; i < LENGTH(link_counters); i++)
		*array_push(&names) = link_counters[i].name;
	nic->has_peer = link_read_peer(nic->interface, link, &peer) == 0;
	if (nic->has_peer)
		*array_push(&names) = NIC_LINK_PREFIX "peer_tx_dropped";
	nic->driver = nic_driver_find(nic->interface->driver, false);
	nic_tally_name(&nic->tally, nic->driver, names.items, names.count, now_ns);
	nic->running = link->running;
	nic->described_ns = now_ns;
	array_free(&names);
	arena_free(&arena);
}

static bool read_counters(struct watched *nic)
{
	struct ethtool_stats *reading = nic->reading;
	__u64 *next = reading->data + nic->driver_counters;
	struct link link, peer;

	reading->cmd = ETHTOOL_GSTATS;
	reading->n_stats = nic->driver_counters;
	if (nic->driver_counters && (interface_ethtool(nic->interface, reading) < 0 ||
				     reading->n_stats != nic->driver_counters))
		return false;
	if (link_read(nic->interface, &link) < 0 || link.running != nic->running ||
	    (nic->has_peer && link_read_peer(nic->interface, &link, &peer) < 0))
		return false;
	for (size_t i = 0; i < LENGTH(link_counters); i++)
		memcpy(next++, (const char *)&link.stats + link_counters[i].offset, sizeof(*next));
	if (nic->has_peer)
		*next = peer.stats.tx_dropped;
	return true;
}

/* Returns when it read them, or 0. A failure means that the NIC has changed. */
static uint64_t read_or_describe(struct watched *nic, uint64_t now_ns)
{
	bool is_described = nic->described_ns && now_ns < nic->described_ns + DESCRIBE_NS;
	uint64_t began_ns = clock_now_ns();
	struct link link;

	if (is_described && read_counters(nic))
		return began_ns;
	if (link_read(nic->interface, &link) < 0)
		return 0;
	describe(nic, &link, now_ns);
	began_ns = clock_now_ns();
	return read_counters(nic) ? began_ns : 0;
}

static void count(struct watched *nic, uint64_t now_ns, bool is_last)
{
	const uint64_t *values = (const uint64_t *)nic->reading->data;
	uint64_t began_ns = read_or_describe(nic, now_ns);
	uint64_t cost_ns = clock_now_ns() - began_ns;

	if (!began_ns)
		return;
	/* One slow reading may only have been preempted. */
	nic->due_ns = began_ns + MIN(PAUSE_PER_COST * MIN(cost_ns, nic->cost_ns), LONGEST_PAUSE_NS);
	nic->cost_ns = cost_ns;

	bool moved = !nic->driver->lags || nic_tally_port_moved(&nic->tally, values);
	if (!moved && !is_last && began_ns < nic->tally.read_ns + LONGEST_LAG_NS) {
		nic->held = true;
		return;
	}

	bool at_refresh = moved && nic->held;
	nic_tally_put(&nic->tally, values, at_refresh && nic->at_refresh ? NIC_COUNTS_ALIGNED : 0,
		      began_ns);
	nic->at_refresh = at_refresh;
	nic->held = false;
}

static void say_missing(struct collection *collection, const char *label, const struct error *why)
{
	char *what = alloc_printf("the counters of %s", label);

	source_unavailable(collection, what, 0, why);
	free(what);
}

static void explain(struct collection *collection, struct watched *nic)
{
	struct error why;
	bool is_missing = interface_require(nic->interface, &why) < 0;

	if (is_missing && nic->ever_found)
		error_set(&why, ENODEV, "it was removed or renamed before the end of the run");
	nic->ever_found |= !is_missing;
	say_missing(collection, nic->interface->label, is_missing ? &why : NULL);
}

static void nic_tick(void *state, uint64_t now_ns)
{
	struct nic_watch *watch = state;

	array_each(nic, &watch->nics) {
		if (interface_refresh(nic->interface)) {
			nic->tally.read_ns = nic->described_ns = nic->due_ns = 0;
			explain(watch->collection, nic);
		}
		if (nic->interface->ifindex && (watch->stopped || now_ns >= nic->due_ns))
			count(nic, now_ns, watch->stopped);
	}
}

static void nic_start(void *state, uint64_t now_ns)
{
	struct nic_watch *watch = state;

	array_each(nic, &watch->nics)
		nic->tally.read_ns = nic->due_ns = 0;
	nic_tick(watch, now_ns);
}

/* A namespace that we may not enter is no reason not to record the rest. */
static int open_interface(struct collection *collection, const char *label, struct error *err)
{
	interface_list *nics = &collection->nics;
	int rc = interfaces_open(nics, &label, 1, collection->target->pid, err);

	if (rc != -EPERM && rc != -EACCES)
		return rc;
	interface_close(&nics->items[--nics->count]);
	say_missing(collection, label, err);
	return 0;
}

static int nic_open(void **state, struct collection *collection, struct error *err)
{
	const name_list *labels = &collection->options.nics;

	if (!labels->count)
		return 0;

	struct nic_watch *watch = alloc_zeroed(1, sizeof(*watch));
	watch->collection = collection;
	*state = watch;

	array_each(label, labels) {
		int rc = open_interface(collection, *label, err);

		if (rc < 0)
			return rc;
	}
	array_each(interface, &collection->nics) {
		struct watched *nic = array_push(&watch->nics);
		size_t most_values = ETHTOOL_MOST_STRINGS + LENGTH(link_counters) + 1;

		nic->interface = interface;
		nic->tally =
			(struct nic_tally){ .writer = collection->writer, .nic = interface->label };
		nic->reading = alloc_zeroed(1, sizeof(*nic->reading) + most_values * sizeof(__u64));
		explain(collection, nic);
	}
	return 0;
}

static void nic_stop(void *state)
{
	struct nic_watch *watch = state;

	watch->stopped = true;
}

static void nic_close(void *state)
{
	struct nic_watch *watch = state;

	array_each(nic, &watch->nics) {
		nic_tally_free(&nic->tally);
		free(nic->reading);
	}
	array_free(&watch->nics);
	free(watch);
}

const struct source nic_source = {
	.open = nic_open,
	.opens_first = true,
	.start = nic_start,
	.tick = nic_tick,
	.stop = nic_stop,
	.close = nic_close,
};
