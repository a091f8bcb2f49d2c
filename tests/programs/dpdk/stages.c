/*
 * A saturated DPDK forwarder on net_null whose time goes to four functions of real work, so that
 * it feels whatever slows the machine. STAGES_LOOKUPS plants a regression in one of them, and
 * leaves the command line alone. `stages KIND PCT` prints the value that costs PCT% more.
 *
 * KIND says how routes are found: by a `hash`, in registers, or in a `table`, which another thread
 * on the same core can push out of the cache.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_ethdev.h>

#define STAGE static __attribute__((noipa)) uint64_t
#define BURST 32
#define USUAL_LOOKUPS 40
#define ROUTES 4096
#define TRIALS 301
#define TRIAL_BURSTS 50

static uint16_t routes[ROUTES];
static bool by_table;

STAGE parse_headers(uint64_t state)
{
	for (int i = 0; i < 60; i++)
		state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + i;
	return state;
}

STAGE look_up_route(uint64_t state, int lookups)
{
	unsigned route = state % ROUTES;

	if (by_table)
		for (int i = 0; i < lookups; i++)
			route = routes[route];
	else
		for (int i = 0; i < lookups; i++)
			route = (route ^ route >> 15) * 0x2c1b3c6d + i;
	return state + route;
}

STAGE apply_rules(uint64_t state)
{
	for (uint64_t rule = 3; rule < 19; rule++)
		state += state / (rule | state >> 60);
	return state;
}

STAGE add_checksum(uint64_t state)
{
	for (int i = 0; i < 80; i++)
		state = (state << 7 | state >> 57) + routes[i];
	return state;
}

static void forward_burst(int lookups)
{
	static uint64_t state = 1;
	struct rte_mbuf *packets[BURST];
	uint16_t count = rte_eth_rx_burst(0, 0, packets, BURST);

	for (int i = 0; i < count; i++)
		state = add_checksum(apply_rules(look_up_route(parse_headers(state), lookups)));

	uint16_t sent = rte_eth_tx_burst(0, 0, packets, count);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

static double time_bursts(int lookups)
{
	uint64_t start = rte_rdtsc();

	for (int i = 0; i < TRIAL_BURSTS; i++)
		forward_burst(lookups);
	return (double)(rte_rdtsc() - start);
}

static int by_value(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static void calibrate(double pct)
{
	double added[TRIALS]; /* by twice the lookups */

	for (int i = 0; i < TRIALS; i++)
		added[i] = time_bursts(2 * USUAL_LOOKUPS) / time_bursts(USUAL_LOOKUPS) - 1;
	qsort(added, TRIALS, sizeof(*added), by_value);
	printf("%.0f\n", USUAL_LOOKUPS * (1 + pct / 100 / added[TRIALS / 2]));
}

static bool start_port(void)
{
	char *arguments[] = {
		"stages",      "--no-pci",	 "--no-huge",	  "-m32",
		"--no-shconf", "--no-telemetry", "--log-level=3", "--vdev=net_null0"
	};
	const struct rte_eth_conf conf = { 0 };

	if (rte_eal_init(RTE_DIM(arguments), arguments) < 0)
		return false;

	struct rte_mempool *pool =
		rte_pktmbuf_pool_create("mbufs", 1023, 256, 0, 256, SOCKET_ID_ANY);
	return pool && !rte_eth_dev_configure(0, 1, 1, &conf) &&
	       !rte_eth_rx_queue_setup(0, 0, 512, 0, NULL, pool) &&
	       !rte_eth_tx_queue_setup(0, 0, 512, 0, NULL) && !rte_eth_dev_start(0);
}

int main(int argc, char **argv)
{
	const char *planted = getenv("STAGES_LOOKUPS");
	int lookups = planted ? (int)strtol(planted, NULL, 10) : USUAL_LOOKUPS;

	by_table = argc > 1 && strcmp(argv[1], "table") == 0;
	if (!start_port())
		rte_exit(EXIT_FAILURE, "cannot start the port\n");
	for (int i = 0; i < ROUTES; i++)
		routes[i] = (i * 1237 + 1) % ROUTES;
	if (argc == 3) {
		calibrate(strtod(argv[2], NULL));
		return EXIT_SUCCESS;
	}
	puts("polling");
	fflush(stdout);
	for (;;)
		forward_burst(lookups);
}
