/* The polling threads. Queues are dealt out to them in turn, port by port. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_ring.h>

#include "forward.h"

#define WORKER_RING_PACKETS 1024
#define STALLS_PER_S 10

static pthread_t threads[MAX_THREADS + 1];
static int numbers[MAX_THREADS + 1];
static int thread_count;
static volatile bool stopping;
static struct rte_ring *worker_ring, *own_rings[MAX_RINGS];

static __attribute__((noinline)) void inspect_packets(uint64_t ns)
{
	uint64_t end = rte_rdtsc() + ns * rte_get_tsc_hz() / NS_PER_S;

	while (rte_rdtsc() < end)
		continue;
}

static void pass_through(struct rte_ring *ring, struct rte_mbuf **packets, unsigned count)
{
	rte_ring_dequeue_burst(ring, (void **)packets,
			       rte_ring_enqueue_burst(ring, (void **)packets, count, NULL), NULL);
}

static void poll_queue(struct queue_counts *seen)
{
	struct rte_mbuf *packets[MAX_BURST];
	uint16_t count = rte_eth_rx_burst(seen->port, seen->queue, packets, settings.burst);
	uint16_t taken;

	seen->polls++;
	if (!count) {
		seen->empty_polls++;
		if (settings.idle_nap_us)
			usleep(settings.idle_nap_us);
		return;
	}
	seen->packets += count;
	if (settings.nap_us)
		usleep(settings.nap_us);
	if (settings.routes_us)
		look_up_routes();
	if (settings.rings)
		pass_through(own_rings[seen->polls % settings.rings], packets, count);
	if (settings.worker) {
		taken = rte_ring_enqueue_burst(worker_ring, (void **)packets, count, NULL);
	} else {
		if (settings.work_ns || settings.burst_ns)
			inspect_packets(settings.burst_ns + (uint64_t)count * settings.work_ns);
		taken = rte_eth_tx_burst(seen->port, seen->queue, packets, count);
		seen->offered += count;
		seen->accepted += taken;
	}
	rte_pktmbuf_free_bulk(packets + taken, count - taken);
}

/* Lists every step-th queue, and ends the list with NULL. */
static void deal_queues(struct queue_counts **hand, int first, int step)
{
	for (int i = first; i < settings.ports * settings.queues; i += step, hand++) {
		*hand = &counts[i / settings.queues][i % settings.queues];
		(*hand)->port = i / settings.queues;
		(*hand)->queue = i % settings.queues;
		(*hand)->tid = gettid();
	}
	*hand = NULL;
}

static void poll_round(struct queue_counts **hand)
{
	for (; *hand; hand++)
		poll_queue(*hand);
}

static void stall_when_due(uint64_t *due_tsc)
{
	if (rte_rdtsc() < *due_tsc)
		return;
	inspect_packets(settings.stall_us * UINT64_C(1000));
	*due_tsc = rte_rdtsc() + rte_get_tsc_hz() / STALLS_PER_S;
}

/* A sample's copy of the stack ends at an untouched page, and bursts seldom fill their array. */
static __attribute__((noinline)) void touch_stack(void)
{
	struct rte_mbuf *room[2 * MAX_BURST];

	explicit_bzero(room, sizeof(room));
}

static void settle(const char *role, int number)
{
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	char name[32];
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(settings.cpu >= 0 ? settings.cpu : cpus - 1 - number % cpus, &set);
	sched_setaffinity(0, sizeof(set), &set);
	snprintf(name, sizeof(name), "%s-%d", role, number);
	pthread_setname_np(pthread_self(), name);
	rte_thread_register();
	touch_stack();
}

static void *run_poller(void *argument)
{
	int number = *(int *)argument;
	struct queue_counts *hand[MAX_PORTS * MAX_QUEUES + 1];
	uint64_t stall_due_tsc = rte_rdtsc() + rte_get_tsc_hz() / STALLS_PER_S;

	settle("poller", number);
	deal_queues(hand, number, settings.threads);
	while (!stopping) {
		poll_round(hand);
		if (settings.stall_us)
			stall_when_due(&stall_due_tsc);
	}
	rte_thread_unregister();
	return NULL;
}

static void *run_worker(void *argument)
{
	struct rte_mbuf *packets[MAX_BURST];

	settle("worker", *(int *)argument);
	while (!stopping) {
		unsigned count =
			rte_ring_dequeue_burst(worker_ring, (void **)packets, settings.burst, NULL);

		inspect_packets((uint64_t)count * settings.work_ns);
		rte_pktmbuf_free_bulk(packets, count);
	}
	rte_thread_unregister();
	return NULL;
}

static void make_own_rings(void)
{
	char name[RTE_RING_NAMESIZE];

	if (settings.rings > MAX_RINGS)
		rte_exit(EXIT_FAILURE, "there is room for %d rings\n", MAX_RINGS);
	for (int i = 0; i < settings.rings; i++) {
		snprintf(name, sizeof(name), "own-%d", i);
		own_rings[i] = own_rings[i] ?: rte_ring_create(name, 64, SOCKET_ID_ANY, 0);
	}
}

void pollers_start(void)
{
	make_own_rings();
	if (settings.worker && !worker_ring)
		worker_ring = rte_ring_create("to-worker", WORKER_RING_PACKETS, SOCKET_ID_ANY, 0);
	stopping = false;
	for (; thread_count < settings.threads + settings.worker; thread_count++) {
		numbers[thread_count] = thread_count;
		if (pthread_create(&threads[thread_count], NULL,
				   thread_count < settings.threads ? run_poller : run_worker,
				   &numbers[thread_count]))
			rte_exit(EXIT_FAILURE, "cannot start a thread\n");
	}
}

void pollers_stop(void)
{
	stopping = true;
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
}

void pollers_run_here(int milliseconds)
{
	uint64_t end = rte_rdtsc() + milliseconds * rte_get_tsc_hz() / MS_PER_S;
	struct queue_counts *hand[MAX_PORTS * MAX_QUEUES + 1];

	deal_queues(hand, 0, 1);
	while (rte_rdtsc() < end)
		poll_round(hand);
}
