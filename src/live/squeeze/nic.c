/* A NIC's NAPI polls as a subject. They cannot be held: the kernel polls only when it has cause. */
#include <errno.h>
#include <linux/ethtool.h>

#include "base/clock.h"
#include "collect/nic/link.h"
#include "collect/nic/squeezed.h"
#include "hardware/nic.h"
#include "live/squeeze/subject.h"
#include "probe/napi/delay.h"

struct nic_subject {
	struct subject subject;
	struct interface interface;
	struct napi_delay delay;
	ARRAY(struct queue_counts) counts; /* by CPU, at the last reading */
};

static void read_lanes(struct subject *subject)
{
	struct nic_subject *nic = (struct nic_subject *)subject;

	for (size_t cpu = 0; cpu < nic->delay.cpu_count; cpu++) {
		struct napi_delay_cpu *shared = &nic->delay.cpus[cpu];
		struct queue_counts *before = array_slot(&nic->counts, cpu);
		uint64_t packets = subject_growth(&before->packets, shared->packets);
		struct lane lane = {
			.trial = &shared->trial,
			.place = cpu,
			.packets = packets,
			.lead_packets = packets,
			.lead_polls = subject_growth(&before->polls, shared->polls),
			.lead_full_polls = subject_growth(&before->full_polls, shared->full_polls),
		};

		if (packets)
			*array_slot(&subject->lanes, cpu) = lane;
	}
}

static bool read_drops(struct subject *subject, struct drops *drops)
{
	const struct interface *interface = &((struct nic_subject *)subject)->interface;
	struct link link, peer;

	if (link_read(interface, &link) < 0)
		return false;
	drops->upstream =
		link.stats.rx_missed_errors + link.stats.rx_fifo_errors + link.stats.rx_over_errors;
	drops->other = link.stats.rx_dropped + link.stats.tx_dropped;
	if (link_read_peer(interface, &link, &peer) == 0)
		drops->upstream += peer.stats.tx_dropped;
	return true;
}

static void get_ready(struct subject *subject)
{
	const struct interface *interface = &((struct nic_subject *)subject)->interface;
	struct ethtool_ringparam rings = { .cmd = ETHTOOL_GRINGPARAM };

	interface_ethtool(interface, &rings);
	subject->ring_packets = rings.rx_pending;
	/* Counters that are refreshed once a second come too late to rely on. */
	subject->sees_drops = !nic_driver_find(interface->driver, false)->lags;
}

static uint64_t read_ticks(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

static int refuse_idle(struct subject *subject, struct error *err)
{
	error_set(err, ENODATA, "no NAPI poll of %s brought a packet",
		  ((struct nic_subject *)subject)->interface.label);
	error_remedy(err, "squeeze it while it is receiving traffic");
	return -ENODATA;
}

static void close_subject(struct subject *subject)
{
	struct nic_subject *nic = (struct nic_subject *)subject;

	napi_delay_close(&nic->delay);
	interface_close(&nic->interface);
	array_free(&nic->counts);
	array_free(&subject->lanes);
	free(nic);
}

int subject_open_nic(struct subject **out, const char *label, struct error *err)
{
	struct nic_subject *nic = alloc_zeroed(1, sizeof(*nic));
	struct interface *interface = &nic->interface;

	nic->subject = (struct subject){ .read_lanes = read_lanes,
					 .read_drops = read_drops,
					 .read_ticks = read_ticks,
					 .get_ready = get_ready,
					 .refuse_idle = refuse_idle,
					 .close = close_subject };
	*out = &nic->subject;

	int rc = interface_open(interface, label, 0, err) ?: interface_require(interface, err);

	if (rc < 0)
		return rc;
	interface_mark_squeezed(interface);
	if (interface_is_squeezed(interface))
		return error_set(err, EBUSY, "another whystall is squeezing %s", label);
	return napi_delay_open(
		&nic->delay, (struct napi_device){ interface->ifindex, interface->namespace_inode },
		err);
}
