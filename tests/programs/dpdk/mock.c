/*
 * Stands for a stripped, static program on a release of DPDK that cannot be installed here. It has
 * that release's tables and inline fast path, and one thread, which polls two queues of port 5.
 * RELEASE is 1911, 2011, 2311 or 2607; any other has a fast table in an order that no release has.
 *
 * It prints a line when it is ready and another, of its own counts, after each line that it reads.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/queue.h>

#define PORTS 32
#define LISTS 1024
#define PORT 5
#define QUEUES 2
#define ROUNDS 20000
#define BURST 32

#define HAS_FAST_TABLE (RELEASE > 2011)
#define WORDS_BEFORE_HEAD (RELEASE == 1911 ? 6 : RELEASE == 2011 ? 10 : RELEASE == 2311 ? 11 : 13)
#define WORDS_AFTER_LISTS (HAS_FAST_TABLE ? 2 : 10)

typedef uint16_t (*burst_function)(void *queue, void *packets, uint16_t count);

struct callback {
	struct callback *next;
	union {
		uint16_t (*rx)(uint16_t, uint16_t, void *, uint16_t, uint16_t, void *);
		uint16_t (*tx)(uint16_t, uint16_t, void *, uint16_t, void *);
	};
	void *context;
};

struct half {
#if RELEASE == 2311 || RELEASE == 2607
	void **queues;
	struct callback **lists;
	burst_function function;
#else
	struct callback **lists;
	burst_function function;
	void **queues;
#endif
} __attribute__((aligned(64)));

enum {
	RX,
	TX
};

struct device {
	burst_function functions[2];
	void *before[WORDS_BEFORE_HEAD];
	TAILQ_HEAD(, event_callback) head;
	struct callback *lists[2][LISTS];
	void *after[WORDS_AFTER_LISTS];
} __attribute__((aligned(64)));

struct device devices[PORTS];
struct half fast_table[PORTS][2];

static struct queue {
	unsigned long polls, empty_polls, packets, accepted;
} queues[QUEUES];
static void *queue_pointers[LISTS] = { &queues[0], &queues[1] };

/* Queue 0 gets batches of 0 to 3 in turn, and queue 1 none. */
static uint16_t receive(void *queue, void *packets __attribute__((unused)),
			uint16_t count __attribute__((unused)))
{
	return queue == &queues[0] ? queues[0].polls % 4 : 0;
}

static uint16_t transmit(void *queue __attribute__((unused)), void *packets __attribute__((unused)),
			 uint16_t count)
{
	return count > 2 ? 2 : count;
}

static void init(void)
{
	static struct callback *no_lists[LISTS];
	static void *no_queues[LISTS];

	for (int port = 0; port < PORTS; port++) {
		TAILQ_INIT(&devices[port].head);
		for (int way = RX; HAS_FAST_TABLE && way <= TX; way++)
			fast_table[port][way] = (struct half){ .function = transmit,
							       .queues = no_queues,
							       .lists = no_lists };
	}
	devices[PORT].functions[RX] = receive;
	devices[PORT].functions[TX] = transmit;
	for (int way = RX; HAS_FAST_TABLE && way <= TX; way++)
		fast_table[PORT][way] = (struct half){ .function = devices[PORT].functions[way],
						       .queues = queue_pointers,
						       .lists = devices[PORT].lists[way] };
}

static uint16_t call_driver(int way, uint16_t queue, uint16_t count)
{
	burst_function function =
		HAS_FAST_TABLE ? fast_table[PORT][way].function : devices[PORT].functions[way];

	static void *packets[BURST];

	return function(queue_pointers[queue], packets, count);
}

static struct callback *first_callback(int way, uint16_t queue)
{
#ifdef NO_CALLBACKS
	(void)way, (void)queue;
	return NULL;
#else
	return HAS_FAST_TABLE ? fast_table[PORT][way].lists[queue]
			      : devices[PORT].lists[way][queue];
#endif
}

static void forward(uint16_t queue)
{
	uint16_t count = call_driver(RX, queue, BURST);

	for (struct callback *each = first_callback(RX, queue); each; each = each->next)
		count = each->rx(PORT, queue, NULL, count, BURST, each->context);
	queues[queue].polls++;
	queues[queue].empty_polls += !count;
	queues[queue].packets += count;
	if (!count)
		return;
	for (struct callback *each = first_callback(TX, queue); each; each = each->next)
		count = each->tx(PORT, queue, NULL, count, each->context);
	queues[queue].accepted += call_driver(TX, queue, count);
}

static bool is_pristine(void)
{
	const struct device *device = &devices[PORT];
	bool pristine = device->functions[RX] == receive && device->functions[TX] == transmit;

	for (int way = RX; way <= TX; way++) {
		if (HAS_FAST_TABLE)
			pristine &= fast_table[PORT][way].function == device->functions[way] &&
				    fast_table[PORT][way].lists == device->lists[way];
		for (int i = 0; i < PORTS * LISTS; i++)
			pristine &= !devices[i / LISTS].lists[way][i % LISTS];
	}
	return pristine;
}

static void print_status(void)
{
	printf("{\"pristine\": %s, \"queues\": [", is_pristine() ? "true" : "false");
	for (int i = 0; i < QUEUES; i++)
		printf("%s{\"port\": %d, \"queue\": %d, \"polls\": %lu, \"empty_polls\": %lu, "
		       "\"rx_packets\": %lu, \"offered_packets\": %lu, \"accepted_packets\": %lu}",
		       i ? ", " : "", PORT, i, queues[i].polls, queues[i].empty_polls,
		       queues[i].packets, queues[i].packets, queues[i].accepted);
	puts("]}");
	fflush(stdout);
}

/* A line that starts with "p" polls first. */
int main(void)
{
	char line[64];

	/* As DPDK maps its memory with --no-huge. */
	if (mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("nohuge", 0), 0) == MAP_FAILED)
		return 1;
	init();
	for (print_status(); fgets(line, sizeof(line), stdin); print_status())
		for (int i = 0; line[0] == 'p' && i < ROUNDS * QUEUES; i++)
			forward(i % QUEUES);
	return 0;
}
