/*
 * A traffic source for any program that is linked with shared DPDK, given to it by LD_PRELOAD. Each
 * queue of its net_null ports gets a wire on which packets arrive by the clock, wait in a ring, and
 * are missed if that is full. Like a real sender it never waits for the receiver, and unlike a
 * sender on this machine it needs no CPU of its own and cannot be preempted. The other way, a slow
 * link partner can hold packets back in a Tx ring, which refuses more when it is full.
 *
 * The file named by WIRE_FILE holds the settings, which may change at any time, and the counts.
 * bench/rig.py is the other side of it.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>

#define PORTS 4
#define QUEUES 4
#define FLOWS 64
#define FLOW_OFFSET 35 /* the low byte of the UDP source port */
#define GAP_US 100
#define TX_RING_PACKETS 512

/* A pattern is a table of arrivals that repeats, so that a poll costs the same at any rate. */
#define PATTERN_PACKETS 16384
#define STEPS_PER_PACKET 2
#define PATTERN_STEPS (PATTERN_PACKETS * STEPS_PER_PACKET)
#define BURST_PACKETS 16

enum pattern {
	PACED,
	POISSON,
	BURSTY, /* bursts that come at random, and so sometimes back to back */
	PATTERNS
};

struct wire {
	double rate_pps;
	uint64_t pattern;
	uint64_t ring_packets;

	uint64_t tsc_hz;
	uint64_t polled_tsc;
	uint64_t received;
	uint64_t missed;
	uint64_t waiting;
	uint64_t gap_cycles; /* in which the queue went unpolled for GAP_US or more */

	double steps_per_packet_cycle;
	double step;
	uint64_t arrived; /* by that step */
	uint64_t least_gap_cycles;

	double link_pps; /* a setting: what the link partner takes, or 0 for everything */
	double unsent;
	uint64_t sent_tsc;
};

static const uint8_t udp_headers[] = {
	2,    0, 0, 0,	0, 2,  2, 0, 0,	 0,  0, 1, 8,  0,		     /* Ethernet */
	0x45, 0, 0, 50, 0, 0,  0, 0, 64, 17, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2, /* IPv4 */
	4,    0, 4, 0,	0, 30, 0, 0,
};

static uint16_t arrived_by[PATTERNS][PATTERN_STEPS];
static struct wire *wires;
static struct {
	void *driver_queue;
	void *driver_tx_queue;
	struct wire *wire;
} plugs[PORTS * QUEUES];
static eth_rx_burst_t null_rx;
static eth_tx_burst_t null_tx;

static void make_pattern(enum pattern pattern)
{
	unsigned short seed[3] = { 1, 2, 3 };
	uint16_t *steps = arrived_by[pattern];
	int together = pattern == BURSTY ? BURST_PACKETS : 1;

	for (int packet = 0; packet < PATTERN_PACKETS; packet += together)
		steps[pattern == PACED ? packet * STEPS_PER_PACKET
				       : nrand48(seed) % PATTERN_STEPS] += together;
	for (int step = 1; step < PATTERN_STEPS; step++)
		steps[step] += steps[step - 1];
}

static void open_wires(void)
{
	const char *path = getenv("WIRE_FILE");
	int file = path ? open(path, O_RDWR) : -1;

	wires = mmap(NULL, sizeof(*wires) * PORTS * QUEUES, PROT_READ | PROT_WRITE, MAP_SHARED,
		     file, 0);
	if (wires == MAP_FAILED)
		rte_exit(EXIT_FAILURE, "WIRE_FILE must name a file that can be mapped\n");
	close(file);
	for (int pattern = 0; pattern < PATTERNS; pattern++)
		make_pattern(pattern);
}

static void let_time_pass(struct wire *wire, uint64_t cycles)
{
	double step = wire->step + (double)cycles * wire->rate_pps * wire->steps_per_packet_cycle;
	uint64_t rounds = (int64_t)step / PATTERN_STEPS;
	uint64_t arrived = arrived_by[wire->pattern % PATTERNS][(int64_t)step % PATTERN_STEPS];
	int64_t fresh = (int64_t)(rounds * PATTERN_PACKETS + arrived - wire->arrived);

	wire->step = rounds ? fmod(step, PATTERN_STEPS) : step;
	wire->arrived = arrived;
	wire->waiting += fresh > 0 ? fresh : 0; /* a new pattern may be behind the old one */
	if (wire->waiting > wire->ring_packets) {
		wire->missed += wire->waiting - wire->ring_packets;
		wire->waiting = wire->ring_packets;
	}
	if (cycles >= wire->least_gap_cycles)
		wire->gap_cycles += cycles;
}

static uint16_t receive(void *driver_queue, struct rte_mbuf **packets, uint16_t limit)
{
	uint64_t now_tsc = rte_rdtsc();
	size_t plug = 0;

	while (plugs[plug].driver_queue != driver_queue)
		plug++;

	struct wire *wire = plugs[plug].wire;

	if (wire->polled_tsc)
		let_time_pass(wire, now_tsc - wire->polled_tsc);
	wire->polled_tsc = now_tsc;
	if (!wire->waiting)
		return 0;

	uint16_t count = null_rx(driver_queue, packets, RTE_MIN(wire->waiting, limit));

	for (uint16_t i = 0; i < count; i++) {
		uint8_t *data = rte_pktmbuf_mtod(packets[i], uint8_t *);

		memcpy(data, udp_headers, sizeof(udp_headers));
		data[FLOW_OFFSET] = (wire->received + i) % FLOWS;
	}
	wire->waiting -= count;
	wire->received += count;
	return count;
}

static uint16_t transmit(void *driver_queue, struct rte_mbuf **packets, uint16_t count)
{
	size_t plug = 0;

	while (plugs[plug].wire && plugs[plug].driver_tx_queue != driver_queue &&
	       plug + 1 < RTE_DIM(plugs))
		plug++;

	struct wire *wire = plugs[plug].wire;

	if (!wire || !wire->link_pps)
		return null_tx(driver_queue, packets, count);

	uint64_t now_tsc = rte_rdtsc();
	double gone = (double)(now_tsc - wire->sent_tsc) * wire->link_pps / (double)wire->tsc_hz;

	wire->unsent = fmax(wire->unsent - gone, 0);
	wire->sent_tsc = now_tsc;
	count = (uint16_t)fmin(count, TX_RING_PACKETS - wire->unsent);
	wire->unsent += count;
	return null_tx(driver_queue, packets, count);
}

static void plug_in(uint16_t port, uint16_t queue)
{
	struct wire *wire = &wires[port * QUEUES + queue];
	size_t plug = 0;

	while (plugs[plug].wire && plugs[plug].wire != wire)
		plug++;
	plugs[plug].wire = wire;
	plugs[plug].driver_queue = rte_eth_fp_ops[port].rxq.data[queue];
	plugs[plug].driver_tx_queue = rte_eth_fp_ops[port].txq.data[queue];
	wire->tsc_hz = rte_get_tsc_hz();
	wire->steps_per_packet_cycle = STEPS_PER_PACKET / (double)wire->tsc_hz;
	wire->least_gap_cycles = wire->tsc_hz * GAP_US / US_PER_S;
}

int rte_eth_dev_start(uint16_t port_id)
{
	typeof(rte_eth_dev_start) *start = dlsym(RTLD_NEXT, "rte_eth_dev_start");
	struct rte_eth_dev_info info;
	int failure = start(port_id) ?: rte_eth_dev_info_get(port_id, &info);

	if (failure)
		return failure;
	if (port_id >= PORTS || info.nb_rx_queues > QUEUES)
		rte_exit(EXIT_FAILURE, "there are wires for %d ports of %d queues\n", PORTS,
			 QUEUES);
	if (!wires)
		open_wires();
	for (uint16_t queue = 0; queue < info.nb_rx_queues; queue++)
		plug_in(port_id, queue);
	if (rte_eth_fp_ops[port_id].rx_pkt_burst != receive)
		null_rx = rte_eth_fp_ops[port_id].rx_pkt_burst;
	rte_eth_fp_ops[port_id].rx_pkt_burst = receive;
	if (rte_eth_fp_ops[port_id].tx_pkt_burst != transmit)
		null_tx = rte_eth_fp_ops[port_id].tx_pkt_burst;
	rte_eth_fp_ops[port_id].tx_pkt_burst = transmit;
	return 0;
}

int rte_eth_stats_get(uint16_t port_id, struct rte_eth_stats *stats)
{
	typeof(rte_eth_stats_get) *get = dlsym(RTLD_NEXT, "rte_eth_stats_get");
	int failure = get(port_id, stats);

	for (int queue = 0; !failure && wires && port_id < PORTS && queue < QUEUES; queue++)
		stats->imissed += wires[port_id * QUEUES + queue].missed;
	return failure;
}
