/*
 * events DRIVER BURST TIMEOUT: the main thread feeds a worker through an event device. Each line of
 * standard input is one of these, and is answered with the worker's counts so far:
 *
 *   run EVENTS_PER_MS WORK_NS    go on until the next line
 *   pause
 *   restart                      the device
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_eventdev.h>
#include <rte_service.h>

#define DEPTH 128
#define IN_FLIGHT 4096

enum {
	FEEDER,
	WORKER,
	PORTS
};

static uint16_t burst;
static uint64_t timeout, work_cycles, polls, empty_polls, received;
static atomic_bool running;
static uint32_t scheduler;
static bool has_scheduler;
static event_dequeue_t original_single;
static event_dequeue_burst_t original_burst;

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		rte_exit(EXIT_FAILURE, "cannot %s\n", what);
}

static void *work(void *unused)
{
	struct rte_event events[DEPTH];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sysconf(_SC_NPROCESSORS_ONLN) - 1, &cpus);
	pthread_setaffinity_np(pthread_self(), sizeof(cpus), &cpus);
	pthread_setname_np(pthread_self(), "event-worker");
	while (running) {
		uint16_t count = rte_event_dequeue_burst(0, WORKER, events, burst, timeout);

		polls++;
		empty_polls += !count;
		received += count;
		if (count)
			for (uint64_t end = rte_rdtsc() + count * work_cycles; rte_rdtsc() < end;)
				rte_pause();
	}
	return unused;
}

static void feed_until_input(long events_per_ms)
{
	while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 1) == 0) {
		for (long i = 0; i < events_per_ms; i++) {
			struct rte_event event = { .flow_id = i,
						   .op = RTE_EVENT_OP_NEW,
						   .sched_type = RTE_SCHED_TYPE_ATOMIC };

			rte_event_enqueue_burst(0, FEEDER, &event, 1);
		}
		rte_event_maintain(0, FEEDER, RTE_EVENT_DEV_MAINT_OP_FLUSH);
		if (has_scheduler)
			rte_service_run_iter_on_app_lcore(scheduler, 0);
	}
}

static void set_up(const char *driver)
{
	char device[32];
	char *arguments[] = { "events",	     "--no-pci",      "--no-huge", "-m64",
			      "--no-shconf", "--log-level=3", "-l0",	   device };
	const struct rte_event_dev_config config = {
		.nb_events_limit = IN_FLIGHT,
		.nb_event_queues = 1,
		.nb_event_ports = PORTS,
		.nb_event_queue_flows = 1024,
		.nb_event_port_dequeue_depth = DEPTH,
		.nb_event_port_enqueue_depth = 32,
	};
	const struct rte_event_port_conf port = { IN_FLIGHT / 2, DEPTH, 32, 0 };

	snprintf(device, sizeof(device), "--vdev=event_%s0", driver);
	must(rte_eal_init(RTE_DIM(arguments), arguments) >= 0, "start DPDK");
	must(!rte_event_dev_configure(0, &config) && !rte_event_queue_setup(0, 0, NULL) &&
		     !rte_event_port_setup(0, FEEDER, &port) &&
		     !rte_event_port_setup(0, WORKER, &port) &&
		     rte_event_port_link(0, WORKER, NULL, NULL, 0) == 1,
	     "set up the device");
	has_scheduler = rte_event_dev_service_id_get(0, &scheduler) == 0;
	if (has_scheduler) {
		rte_service_runstate_set(scheduler, 1);
		rte_service_set_runstate_mapped_check(scheduler, 0);
	}
	must(!rte_event_dev_start(0), "start the device");
	original_single = rte_event_fp_ops[0].dequeue;
	original_burst = rte_event_fp_ops[0].dequeue_burst;
}

static void print_status(void)
{
	bool pristine = rte_event_fp_ops[0].dequeue == original_single &&
			rte_event_fp_ops[0].dequeue_burst == original_burst;

	printf("{\"pristine\": %s, \"polls\": %lu, \"empty_polls\": %lu, \"rx_packets\": %lu}\n",
	       pristine ? "true" : "false", polls, empty_polls, received);
	fflush(stdout);
}

static void run(char *rest)
{
	long events_per_ms = strtol(rest, &rest, 10);
	pthread_t worker;

	work_cycles = strtoul(rest, NULL, 10) * rte_get_tsc_hz() / 1000000000;
	print_status();
	running = true;
	must(!pthread_create(&worker, NULL, work, NULL), "start the worker");
	feed_until_input(events_per_ms);
	running = false;
	pthread_join(worker, NULL);
}

int main(int argc, char **argv)
{
	char line[64];

	must(argc == 4, "do without DRIVER, BURST and TIMEOUT");
	burst = RTE_MIN(strtoul(argv[2], NULL, 10), (unsigned long)DEPTH);
	timeout = strtoul(argv[3], NULL, 10);
	set_up(argv[1]);
	print_status();
	while (fgets(line, sizeof(line), stdin)) {
		if (strncmp(line, "run", strlen("run")) == 0) {
			run(line + strlen("run"));
			continue;
		}
		if (strcmp(line, "restart\n") == 0) {
			rte_event_dev_stop(0);
			must(!rte_event_dev_start(0), "start the device again");
		}
		print_status();
	}
	return 0;
}
