/*
 * A DPDK pipeline with faults to plant:
 *
 *   pipeline [EAL ARGUMENTS] -- [NAME=NUMBER...]
 *
 *   net_null -> thread "rx" -> ring "work" -> thread "worker" -> net_null
 *
 * It prints "ready" once packets flow. Each line of standard input then changes more settings, and
 * is answered with what DPDK itself says of the pool. See struct settings.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_eth_ring.h>
#include <rte_ethdev.h>

#define BURST 32
#define MBUF_CACHE 128
#define MBUF_BYTES 256
#define DESCRIPTORS 512

static volatile struct settings {
	long pps;	 /* that rx takes from its port */
	long work_ns;	 /* for each packet, in the worker */
	long leak_every; /* the worker loses one packet in so many */
	long stop;	 /* the worker takes nothing more */
	long extras;	 /* makes rings and pools that are no part of the pipeline */
	long ring;	 /* these two count only at the start */
	long mbufs;
} settings = { .pps = 100000, .ring = 8192, .mbufs = 32767 };

static struct rte_mempool *pool;
static struct rte_ring *work;

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

static uint64_t cycles_of_ns(uint64_t ns)
{
	return ns * (rte_get_tsc_hz() / 1000) / 1000000;
}

/* net_null always has packets. This lets them through by the clock, as a wire would. */
static eth_rx_burst_t null_rx;

static uint16_t paced_rx(void *queue, struct rte_mbuf **packets, uint16_t most)
{
	static uint64_t due;
	uint64_t now = rte_rdtsc();

	if (now < due)
		return 0;
	due = RTE_MAX(due, now - cycles_of_ns(10000000)) +
	      rte_get_tsc_hz() * (BURST / 2) / settings.pps;
	return null_rx(queue, packets, RTE_MIN(most, BURST / 2));
}

static int receive(void *unused __rte_unused)
{
	struct rte_mbuf *packets[BURST];

	pthread_setname_np(pthread_self(), "rx");
	for (;;) {
		unsigned count = rte_eth_rx_burst(0, 0, packets, BURST);

		if (!count)
			continue;

		unsigned passed = rte_ring_enqueue_burst(work, (void **)packets, count, NULL);
		rte_pktmbuf_free_bulk(packets + passed, count - passed);
	}
	return 0;
}

/* Exported, so that its name survives stripping. */
void inspect_packets(unsigned count);

__attribute__((noinline)) void inspect_packets(unsigned count)
{
	uint64_t end = __builtin_ia32_rdtsc() + cycles_of_ns(count * settings.work_ns);

	while (__builtin_ia32_rdtsc() < end)
		continue;
}

static int process(void *unused __rte_unused)
{
	struct rte_mbuf *packets[BURST];
	long since_leak = 0;

	pthread_setname_np(pthread_self(), "worker");
	for (;;) {
		unsigned count =
			settings.stop ? 0
				      : rte_ring_dequeue_burst(work, (void **)packets, BURST, NULL);
		long leak_every = settings.leak_every;

		if (!count)
			continue;
		inspect_packets(count);
		since_leak = leak_every ? since_leak + count : 0;
		for (; count && leak_every && since_leak >= leak_every; since_leak -= leak_every)
			count--;

		unsigned sent = rte_eth_tx_burst(0, 0, packets, count);
		rte_pktmbuf_free_bulk(packets + sent, count - sent);
	}
	return 0;
}

static void start_port(uint16_t port)
{
	const struct rte_eth_conf conf = { 0 };

	must(!rte_eth_dev_configure(port, 1, 1, &conf) &&
		     !rte_eth_rx_queue_setup(port, 0, DESCRIPTORS, 0, NULL, pool) &&
		     !rte_eth_tx_queue_setup(port, 0, DESCRIPTORS, 0, NULL) &&
		     !rte_eth_dev_start(port),
	     "start a port");
}

static struct rte_ring *filled_ring(const char *name, unsigned size, unsigned flags, unsigned used)
{
	struct rte_ring *ring = rte_ring_create(name, size, SOCKET_ID_ANY, flags);

	must(ring, "make a ring");
	while (used--)
		rte_ring_enqueue(ring, ring);
	return ring;
}

static void make_extras(void)
{
	static const char *const stacks[] = { "stack", "lf_stack" };
	void *objects[100];

	filled_ring("exact", 1000, RING_F_EXACT_SZ, 250);
	filled_ring("relaxed", 1024, RING_F_MP_RTS_ENQ | RING_F_MC_RTS_DEQ, 100);
	filled_ring("in_step", 1024, RING_F_MP_HTS_ENQ | RING_F_MC_HTS_DEQ, 200);
	must(rte_ring_create_elem("wide", 20, 64, SOCKET_ID_ANY, 0), "make a ring");

	int port = rte_eth_from_ring(filled_ring("link", 256, 0, 255));
	must(port >= 0, "make a port of a ring");
	start_port(port);

	for (size_t i = 0; i < RTE_DIM(stacks); i++) {
		struct rte_mempool *other =
			rte_mempool_create_empty(stacks[i], 500, 256, 0, 0, SOCKET_ID_ANY, 0);

		must(other && !rte_mempool_set_ops_byname(other, stacks[i], NULL) &&
			     rte_mempool_populate_default(other) > 0 &&
			     !rte_mempool_get_bulk(other, objects, RTE_DIM(objects)),
		     "make a pool");
	}
}

static void set(const char *word)
{
#define SETTING(name)                     \
	{                                 \
#name "=", &settings.name \
	}
	static const struct {
		const char *prefix;
		volatile long *value;
	} table[] = { SETTING(pps),    SETTING(work_ns), SETTING(leak_every), SETTING(stop),
		      SETTING(extras), SETTING(ring),	 SETTING(mbufs) };

	for (size_t i = 0; i < RTE_DIM(table); i++) {
		if (strncmp(word, table[i].prefix, strlen(table[i].prefix)) == 0) {
			*table[i].value = strtol(strchr(word, '=') + 1, NULL, 10);
			return;
		}
	}
	must(false, "understand a setting");
}

int main(int argc, char **argv)
{
	int taken = rte_eal_init(argc, argv);
	char line[256], *rest;

	must(taken >= 0 && rte_lcore_count() == 3, "start DPDK with three lcores");
	for (int i = taken + 1; i < argc; i++)
		set(argv[i]);
	pool = rte_pktmbuf_pool_create("mbufs", settings.mbufs, MBUF_CACHE, 0, MBUF_BYTES,
				       SOCKET_ID_ANY);
	must(pool, "make the pool");
	work = filled_ring("work", settings.ring, RING_F_SP_ENQ | RING_F_SC_DEQ, 0);
	start_port(0);
	null_rx = rte_eth_fp_ops[0].rx_pkt_burst;
	rte_eth_fp_ops[0].rx_pkt_burst = paced_rx;
	rte_eal_remote_launch(receive, NULL, 1);
	rte_eal_remote_launch(process, NULL, 2);

	for (puts("ready"); fflush(stdout) == 0 && fgets(line, sizeof(line), stdin);) {
		for (char *word = strtok_r(line, " \n", &rest); word;
		     word = strtok_r(NULL, " \n", &rest))
			set(word);
		if (settings.extras)
			make_extras();
		settings.extras = 0;
		printf("%u\n", rte_mempool_avail_count(pool));
	}
	_exit(EXIT_SUCCESS);
}
