/*
 * A DPDK forwarder on net_null that counts its own polls and does as it is told:
 *
 *   forward ports=2 queues=2 threads=2 start poll sleep=500
 *
 * The arguments are run in order. NAME=NUMBER changes a setting (see struct settings); the rest
 * are in the table of steps below. The step "stdin" prints a line of status, then takes steps from
 * standard input and answers each line with the status again. The status is printed at the end too.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_ethdev.h>
#include <rte_malloc.h>

#include "forward.h"

#define MBUFS 16383
#define MBUF_CACHE 256
#define MBUF_BYTES 256
#define DESCRIPTORS 512

struct settings settings = {
	.ports = 1, .queues = 1, .threads = 1, .cpu = -1, .burst = 32, .telemetry = 1
};
struct queue_counts counts[MAX_PORTS][MAX_QUEUES];

static struct rte_mempool *pool;
static bool started;
static struct rte_eth_fp_ops original[MAX_PORTS];
static const struct rte_eth_rxtx_callback *rx_callbacks[MAX_PORTS][MAX_QUEUES];
static const struct rte_eth_rxtx_callback *tx_callbacks[MAX_PORTS][MAX_QUEUES];

static void run_step(const char *step);

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static void init(void)
{
	char *arguments[16] = { "forward",     "--no-pci",	"--no-huge", "-m64",
				"--no-shconf", "--log-level=3", "-l0" };
	int count = 7;

	if (pool)
		return;
	if (!settings.telemetry)
		arguments[count++] = "--no-telemetry";
	must(rte_eal_init(count, arguments) >= 0, "start DPDK");
	pool = rte_pktmbuf_pool_create("mbufs", MBUFS, MBUF_CACHE, 0, MBUF_BYTES, SOCKET_ID_ANY);
	must(pool, "make the pool");
}

static void configure(const char *value __rte_unused)
{
	const struct rte_eth_conf conf = { 0 };
	char name[32];

	init();
	for (int port = 0; port < settings.ports; port++) {
		snprintf(name, sizeof(name), "net_null%d,no-rx=%d", port, settings.no_rx);
		if (!rte_eth_dev_is_valid_port(port))
			must(!rte_dev_probe(name), "add a port");
		must(!rte_eth_dev_configure(port, settings.queues, settings.queues, &conf),
		     "configure");
		for (int queue = 0; queue < settings.queues; queue++) {
			must(!rte_eth_rx_queue_setup(port, queue, DESCRIPTORS, 0, NULL, pool),
			     "set up Rx");
			must(!rte_eth_tx_queue_setup(port, queue, DESCRIPTORS, 0, NULL),
			     "set up Tx");
		}
	}
}

static void start(const char *value)
{
	configure(value);
	for (int port = 0; port < settings.ports; port++) {
		must(!rte_eth_dev_start(port), "start a port");
		nic_started(port);
		original[port] = rte_eth_fp_ops[port];
	}
	started = true;
}

static void stop(const char *value __rte_unused)
{
	pollers_stop();
	for (int port = 0; port < settings.ports; port++)
		must(!rte_eth_dev_stop(port), "stop a port");
	started = false;
}

static void close_ports(const char *value)
{
	struct rte_eth_dev_info info;

	stop(value);
	for (int port = 0; port < settings.ports; port++) {
		must(!rte_eth_dev_info_get(port, &info), "describe a port");
		must(!rte_eth_dev_close(port) && !rte_dev_remove(info.device), "close a port");
	}
}

static uint16_t on_rx(uint16_t port, uint16_t queue, struct rte_mbuf **packets __rte_unused,
		      uint16_t count, uint16_t limit __rte_unused, void *context __rte_unused)
{
	counts[port][queue].called_back_polls++;
	return count;
}

static uint16_t on_tx(uint16_t port, uint16_t queue, struct rte_mbuf **packets __rte_unused,
		      uint16_t count, void *context __rte_unused)
{
	counts[port][queue].called_back_offered += count;
	return count;
}

static void add_callbacks(const char *where)
{
	typeof(rte_eth_add_rx_callback) *add_rx = strcmp(where, "first") == 0
							  ? rte_eth_add_first_rx_callback
							  : rte_eth_add_rx_callback;

	for (int port = 0; port < settings.ports; port++) {
		for (int queue = 0; queue < settings.queues; queue++) {
			rx_callbacks[port][queue] = add_rx(port, queue, on_rx, NULL);
			tx_callbacks[port][queue] =
				rte_eth_add_tx_callback(port, queue, on_tx, NULL);
		}
	}
}

static void remove_callbacks(const char *value __rte_unused)
{
	for (int port = 0; port < settings.ports; port++) {
		for (int queue = 0; queue < settings.queues; queue++) {
			must(!rte_eth_remove_rx_callback(port, queue, rx_callbacks[port][queue]) &&
				     !rte_eth_remove_tx_callback(port, queue,
								 tx_callbacks[port][queue]),
			     "find a callback again");
			rte_free((void *)rx_callbacks[port][queue]);
			rte_free((void *)tx_callbacks[port][queue]);
			rx_callbacks[port][queue] = tx_callbacks[port][queue] = NULL;
		}
	}
}

static void set_rates(const char *list)
{
	init();
	nic_set_rates(list);
}

/* What some drivers do when they recover from an error. */
static void rewrite_functions(const char *value __rte_unused)
{
	for (int port = 0; port < settings.ports; port++) {
		rte_eth_fp_ops[port].rx_pkt_burst = original[port].rx_pkt_burst;
		rte_eth_fp_ops[port].tx_pkt_burst = original[port].tx_pkt_burst;
	}
}

static void reset_stats(const char *value __rte_unused)
{
	for (int port = 0; port < settings.ports; port++)
		rte_eth_stats_reset(port);
}

static void start_polling(const char *value __rte_unused)
{
	pollers_start();
}

static void pause_polling(const char *value __rte_unused)
{
	pollers_stop();
}

static void poll_here(const char *milliseconds)
{
	pollers_run_here(number(milliseconds));
}

static void poll_in_child(const char *milliseconds)
{
	int status = 0;
	pid_t child = fork();

	if (!child) {
		poll_here(milliseconds);
		_exit(counts[0][0].polls ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	must(waitpid(child, &status, 0) == child && !status, "poll in a child");
}

static void compare(const char *value __rte_unused)
{
	compare_with_twin(&original[0]);
}

static void doze(const char *milliseconds)
{
	usleep(number(milliseconds) * 1000);
}

static bool holds_only(const void *head, const struct rte_eth_rxtx_callback *own)
{
	return head == own && (!own || !*(void *const *)own);
}

/* Whether DPDK's tables hold nothing but what this program put there. */
static bool is_pristine(void)
{
	bool pristine = true;

	for (int port = 0; port < settings.ports; port++) {
		const struct rte_eth_fp_ops *ops = &original[port];

		if (started)
			pristine &=
				!memcmp((char *)ops, (char *)&rte_eth_fp_ops[port], sizeof(*ops));
		for (int queue = 0; ops->rxq.clbk && queue < MAX_QUEUES; queue++)
			pristine &= holds_only(ops->rxq.clbk[queue], rx_callbacks[port][queue]) &&
				    holds_only(ops->txq.clbk[queue], tx_callbacks[port][queue]);
	}
	return pristine;
}

static void print_status(void)
{
	printf("{\"pristine\": %s, \"queues\": [", is_pristine() ? "true" : "false");
	for (int port = 0; port < settings.ports; port++) {
		for (int queue = 0; queue < settings.queues; queue++) {
			const struct queue_counts *seen = &counts[port][queue];

			printf("%s{\"port\": %d, \"queue\": %d, \"tid\": %d, \"polls\": %lu, "
			       "\"empty_polls\": %lu, \"rx_packets\": %lu, \"offered_packets\": "
			       "%lu, "
			       "\"accepted_packets\": %lu, \"called_back_polls\": %lu, "
			       "\"called_back_offered\": %lu}",
			       port || queue ? ", " : "", port, queue, seen->tid, seen->polls,
			       seen->empty_polls, seen->packets, seen->offered, seen->accepted,
			       seen->called_back_polls, seen->called_back_offered);
		}
	}
	puts("]}");
	fflush(stdout);
}

static void obey_stdin(const char *value __rte_unused)
{
	char line[256];

	for (print_status(); fgets(line, sizeof(line), stdin); print_status()) {
		char *rest = NULL;

		for (char *step = strtok_r(line, " \n", &rest); step;
		     step = strtok_r(NULL, " \n", &rest))
			run_step(step);
	}
}

static const struct {
	const char *name;
	void (*run)(const char *value);
	int *setting;
} steps[] = {
	{ "configure", .run = configure },
	{ "start", .run = start },
	{ "stop", .run = stop },
	{ "close", .run = close_ports },
	{ "poll", .run = start_polling },
	{ "pause", .run = pause_polling },
	{ "poll-here", .run = poll_here },
	{ "fork", .run = poll_in_child },
	{ "compare", .run = compare },
	{ "sleep", .run = doze },
	{ "rates", .run = set_rates }, /* first given before the ports start */
	{ "routes", .run = routes_start },
	{ "routes-mutex", .setting = &settings.routes_mutex },
	{ "add-callbacks", .run = add_callbacks },
	{ "remove-callbacks", .run = remove_callbacks },
	{ "rewrite", .run = rewrite_functions },
	{ "reset-stats", .run = reset_stats },
	{ "stdin", .run = obey_stdin },
	{ "ports", .setting = &settings.ports },
	{ "queues", .setting = &settings.queues },
	{ "threads", .setting = &settings.threads },
	{ "cpu", .setting = &settings.cpu },
	{ "burst", .setting = &settings.burst },
	{ "work-ns", .setting = &settings.work_ns },
	{ "burst-ns", .setting = &settings.burst_ns },
	{ "nap-us", .setting = &settings.nap_us },
	{ "idle-nap-us", .setting = &settings.idle_nap_us },
	{ "stall-us", .setting = &settings.stall_us },
	{ "worker", .setting = &settings.worker },
	{ "rings", .setting = &settings.rings },
	{ "no-rx", .setting = &settings.no_rx },
	{ "refuse-tx", .setting = &settings.refuse_tx },
	{ "lost-pct", .setting = &settings.lost_pct },
	{ "tell-ring", .run = nic_tell_ring },
	{ "answer-ms", .setting = &settings.answer_ms },
	{ "pci-names", .run = nic_name_as_pci },
	{ "telemetry", .setting = &settings.telemetry },
};

static void run_step(const char *step)
{
	size_t length = strcspn(step, "=");
	const char *value = step + length + (step[length] == '=');

	for (size_t i = 0; i < RTE_DIM(steps); i++) {
		if (strncmp(steps[i].name, step, length) != 0 || steps[i].name[length])
			continue;
		if (steps[i].run)
			steps[i].run(value);
		else
			*steps[i].setting = number(value);
		return;
	}
	rte_exit(EXIT_FAILURE, "no step is called %s\n", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run_step(argv[i]);
	pollers_stop();
	print_status();
	return 0;
}
