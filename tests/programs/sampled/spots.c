/* Workloads whose hot instruction, page faults or shared line are known. Usage: spots MODE MS */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../profile/burn.h"

#define NODES (1 << 19)
#define STEPS 20000
#define ROUNDS 200000
#define FEW_PAGES ((size_t)2500)

struct node {
	struct node *volatile next;
	char rest_of_line[56];
};

static struct node nodes[NODES];
static double run_ms;
volatile unsigned long counters[8] __attribute__((aligned(64)));

static inline __attribute__((always_inline)) const struct node *follow(const struct node *node)
{
	return node->next; /* the load that misses */
}

PLANTED static unsigned long chase(const struct node **start)
{
	const struct node *node = *start;
	unsigned long hash = 0;

	__asm__ volatile(".rept 40; nop; .endr");
	for (unsigned long step = 0; step < STEPS; step++) {
		hash = (hash ^ step) * 31 + (hash >> 7);
		node = follow(node);
		__asm__ volatile("nop" : "+r"(hash));
		hash += hash << 3;
	}
	*start = node;
	return hash;
}

/* A full-period congruential order, which no prefetcher follows. */
static void miss_caches(void)
{
	const struct node *node = nodes;

	for (unsigned i = 0; i < NODES; i++)
		nodes[i].next = &nodes[(i * 1664525U + 1013904223U) % NODES];
	for (double end = cpu_ms() + run_ms; cpu_ms() < end;)
		counters[0] += chase(&node);
}

static inline __attribute__((always_inline)) void touch(size_t pages)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1; /* the store that faults */
	munmap(memory, pages * page);
	NO_TAIL_CALL();
}

PLANTED static void touch_many(void)
{
	touch(3 * FEW_PAGES);
}

PLANTED static void touch_few(void)
{
	touch(FEW_PAGES);
}

static void fault(void)
{
	for (double end = cpu_ms() + run_ms; cpu_ms() < end;) {
		touch_many();
		touch_few();
	}
}

PLANTED static void left(void)
{
	for (int round = 0; round < ROUNDS; round++)
		counters[0]++;
}

PLANTED static void right(void)
{
	for (int round = 0; round < ROUNDS; round++)
		counters[1]++;
}

static void *repeat(void *function)
{
	for (double end = cpu_ms() + run_ms; cpu_ms() < end;)
		((void (*)(void))function)();
	return NULL;
}

static void share(void)
{
	pthread_t other;

	pthread_create(&other, NULL, repeat, right);
	repeat(left);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	run_ms = strtod(argv[2], NULL);
	if (strcmp(argv[1], "chase") == 0)
		miss_caches();
	else if (strcmp(argv[1], "fault") == 0)
		fault();
	else
		share();
	return 0;
}
