/*
 * Makes net_null behave like a NIC on a wire: packets arrive at a set rate, those that do not fit
 * in the ring are missed, and the link may refuse some. As a driver would, it writes its functions
 * into DPDK's table.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_telemetry.h>

#include "forward.h"

#define RING_PACKETS 65536

struct wire {
	void *driver_queue;
	double packets_per_cycle;
	double waiting;
	uint64_t last_tsc;
	uint64_t missed;
} __rte_cache_aligned;

static struct wire wires[MAX_PORTS * MAX_QUEUES];
static bool paced;
static uint64_t told_ring_packets;
static eth_rx_burst_t null_rx;
static eth_tx_burst_t null_tx;

static uint16_t paced_rx(void *driver_queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct wire *wire = wires;
	uint64_t now = rte_rdtsc();

	while (wire->driver_queue != driver_queue)
		wire++;
	if (wire->last_tsc)
		wire->waiting += (double)(now - wire->last_tsc) * wire->packets_per_cycle;
	wire->last_tsc = now;
	if (wire->waiting > RING_PACKETS) {
		wire->missed += (uint64_t)wire->waiting - RING_PACKETS;
		wire->waiting = RING_PACKETS;
	}
	if (wire->waiting < 1)
		return 0;

	uint16_t count =
		null_rx(driver_queue, packets, wire->waiting < limit ? wire->waiting : limit);

	wire->waiting -= count;
	return count;
}

static uint16_t refusing_tx(void *driver_queue, struct rte_mbuf **packets, uint16_t count)
{
	return null_tx(driver_queue, packets, count / 2);
}

static int answer_stats(const char *command __rte_unused, const char *parameter,
			struct rte_tel_data *answer)
{
	int port = (int)strtol(parameter, NULL, 10);
	struct rte_eth_stats stats;

	if (port >= settings.ports || rte_eth_stats_get(port, &stats))
		return -1;
	usleep(settings.answer_ms * 1000);
	for (int queue = 0; queue < settings.queues; queue++)
		stats.imissed += wires[port * settings.queues + queue].missed;
	stats.imissed += stats.ipackets * settings.lost_pct / 100;
	rte_tel_data_start_dict(answer);
	rte_tel_data_add_dict_u64(answer, "ipackets", stats.ipackets);
	rte_tel_data_add_dict_u64(answer, "opackets", stats.opackets);
	rte_tel_data_add_dict_u64(answer, "imissed", stats.imissed);
	return 0;
}

/* Packets a second for each queue of each port in turn. The last figure stands for the rest. */
void nic_set_rates(const char *list)
{
	double rate = 0;

	/* The later of two commands with one name is the one that answers. */
	if (!paced)
		rte_telemetry_register_cmd("/ethdev/stats", answer_stats, "With missed packets.");
	paced = true;
	for (size_t i = 0; i < RTE_DIM(wires); i++) {
		char *end = NULL;

		if (*list) {
			rate = strtod(list, &end);
			list = end + (*end == ',');
		}
		wires[i].packets_per_cycle = rate / (double)rte_get_tsc_hz();
	}
}

static int answer_info(const char *command __rte_unused, const char *port,
		       struct rte_tel_data *answer)
{
	char name[32];

	snprintf(name, sizeof(name), "7fff:%s1:00.0", port);
	rte_tel_data_start_dict(answer);
	return rte_tel_data_add_dict_string(answer, "name", name);
}

/* Telemetry names port N as the PCI device 7fff:N1:00.0. */
void nic_name_as_pci(const char *value __rte_unused)
{
	rte_telemetry_register_cmd("/ethdev/info", answer_info, "With a PCI address.");
}

static int answer_ring(const char *command, const char *parameter __rte_unused,
		       struct rte_tel_data *answer)
{
	rte_tel_data_start_dict(answer);
	return strstr(command, "xstats")
		       ? rte_tel_data_add_dict_u64(answer, "rx_q0_undersize_packets", 0)
		       : rte_tel_data_add_dict_u64(answer, "nb_desc", told_ring_packets);
}

/* Telemetry gives this size for the rings, as a later DPDK does of a virtio port. */
void nic_tell_ring(const char *packets)
{
	told_ring_packets = strtoul(packets, NULL, 10);
	rte_telemetry_register_cmd("/ethdev/xstats", answer_ring, "With virtio's mark.");
	rte_telemetry_register_cmd("/ethdev/rx_queue", answer_ring, "With the ring's size.");
}

void nic_started(uint16_t port)
{
	struct rte_eth_fp_ops *ops = &rte_eth_fp_ops[port];

	null_rx = ops->rx_pkt_burst;
	null_tx = ops->tx_pkt_burst;
	for (int queue = 0; queue < settings.queues; queue++)
		wires[port * settings.queues + queue].driver_queue = ops->rxq.data[queue];
	if (paced)
		ops->rx_pkt_burst = paced_rx;
	if (settings.refuse_tx)
		ops->tx_pkt_burst = refusing_tx;
}
