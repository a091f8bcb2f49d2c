/*
 * scribbler SEED: looks like a DPDK program, has a function `hooked` and a region `marked`, and
 * writes garbage over all that whystall shares with it or reads from it. Much of the garbage is
 * plausible, to get past the first checks. It runs none of the probes' code meanwhile.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "probe/area_layout.h"
#include "probe/calls/shared.h"
#include "probe/dpdk/shared.h"
#include "probe/dpdk/zones.h"
#include "probe/regions/shared.h"

#define SCRIBBLING_NS (350 * NS_PER_MS)
#define NO_THREAD ((1 << 22) - 1)
#define ZONES 16
#define SOUND_ZONES 2 /* which show that the list was read */
#define RING_SLOTS 8
#define RING_BYTES (384 + 8 * RING_SLOTS)
#define POOL_BYTES 192
#define CACHE_BYTES 8256
#define FEW 32
#define SOUND_BUCKET (DPDK_BUCKETS / 2)

TAILQ_HEAD(head, item);

/* DPDK 19.11's ports, after a hash table whose buckets all look like the start of one. */
struct {
	struct head buckets[1 << 18];
	struct {
		void *start[8];
		struct head head;
		void *rest[2 * 1024 + 14];
	} ports[32];
} tables __attribute__((aligned(64)));

struct {
	char name[64];
	uint32_t count, length, element_bytes;
	struct memzone *zones;
} zone_array;

static struct memzone zones[ZONES];
static uint64_t zone_words[ZONES][(POOL_BYTES + CACHE_BYTES) / 8];

__attribute__((noinline)) long hooked(long value)
{
	return value + random();
}

static uint64_t any_number(void)
{
	const uint64_t usual[] = { 0,
				   1,
				   random() % FEW,
				   random(),
				   UINT32_MAX,
				   INT64_MAX,
				   UINT64_MAX - random() % 2,
				   clock_read_tsc() };

	return usual[random() % LENGTH(usual)];
}

static uint32_t any_thread(void)
{
	return random() % 4 ? getpid() : NO_THREAD - random() % 3;
}

static void scribble(void *place, size_t bytes, size_t words)
{
	while (words--)
		((uint64_t *)place)[random() % (bytes / sizeof(uint64_t))] = any_number();
}

/* Rings, and pools that each keep their objects in the ring before them. */
static void make_zones(size_t first)
{
	for (size_t i = first; i < ZONES; i++) {
		uint64_t *words = memset(zone_words[i], 0, sizeof(zone_words[i]));

		zones[i] = (struct memzone){ .address = (uintptr_t)words,
					     .bytes = i % 2 ? sizeof(zone_words[i]) : RING_BYTES };
		sprintf(zones[i].name, "%s_\033[2J%zu", i % 2 ? "MP" : "RG", i);
		sprintf((char *)words, "\033[2J%zu", i);
		if (i % 2) {
			words[4] = zones[i - 1].address;
			words[6] = (uintptr_t)&zones[i];
			words[8] = UINT64_C(4) << 32 | (RING_SLOTS - 1);
			words[12] = (uintptr_t)words + POOL_BYTES;
			words[13] = RING_SLOTS - 1;
			words[POOL_BYTES / 8] = 4;
		} else {
			words[5] = (uintptr_t)&zones[i];
			words[6] = (uint64_t)(RING_SLOTS - 1) << 32 | RING_SLOTS;
			words[7] = RING_SLOTS - 1;
			words[16] = words[32] = UINT64_C(1) << 62; /* the tails */
		}
	}
	zone_array = (typeof(zone_array)){ "memzone", ZONES, ZONES, sizeof(*zones), zones };
}

static void scribble_zones(void)
{
	make_zones(SOUND_ZONES);
	scribble(zones + SOUND_ZONES, sizeof(zones) - SOUND_ZONES * sizeof(*zones), 4);
	for (size_t i = SOUND_ZONES; i < ZONES; i++)
		scribble(zone_words[i], RING_BYTES, random() % 3);
}

static void scribble_polls(struct dpdk_shared *shared)
{
	static uint64_t rounds;

	scribble(shared, sizeof(*shared), 1000);
	scribble(shared->stall_log, sizeof(shared->stall_log), 1000);
	scribble(shared->buckets, FEW * sizeof(*shared->buckets), FEW);
	shared->counters_taken = random() % 2 ? FEW : any_number() | 2;
	shared->stalls_logged = random() % DPDK_STALL_LOG;
	for (size_t i = 0; i < DPDK_STALL_LOG; i++)
		shared->stall_log[i].serial = i + 1;
	for (struct dpdk_counter *each = shared->counters; each < shared->counters + FEW; each++) {
		each->tid = any_thread();
		each->side_number = random() % (DPDK_ALL_SIDES + 1);
		each->queue_number = random() % (DPDK_QUEUES + 1);
		each->largest_batch = random() % 2 ? 1 : random() % (2 * DPDK_LARGEST_BATCH);
		each->buckets =
			shared->buckets + (random() % 4 ? random() % (4 * FEW) : DPDK_BUCKETS - 2);
		shared->buckets[random() % (4 * FEW)].polls++;
		each->clock = &shared->counters[random() % FEW].own_clock;
		scribble(each, sizeof(*each), 4);
	}
	/* A sound one for each direction shows that they were read. */
	for (int way = DPDK_RX; way <= DPDK_TX; way++)
		shared->counters[way] = (struct dpdk_counter){
			.tid = getpid(),
			.side_number = way,
			.buckets = shared->buckets + SOUND_BUCKET,
			.totals.tx_calls = shared->buckets[SOUND_BUCKET].polls = ++rounds
		};
}

static struct call_tally *post_call(struct call_board *board, uint64_t key)
{
	struct call_tally *tally = call_board_find(board, key) ?: call_board_claim(board, key);
	struct call_timing timing = { .start = clock_read_tsc() };
	struct call_entry *entry =
		tally ? call_board_reserve(board, tally, &timing, clock_read_tsc() + 1) : NULL;

	if (entry)
		call_board_publish(board, entry);
	return tally;
}

static void scribble_board(struct call_board *board)
{
	scribble(board, offsetof(struct call_board, tallies), 1000);
	scribble(&board->entries_read, 2 * sizeof(board->tallies_taken), 1);
	board->entries_taken = board->entries_read = 0;
	for (int i = 0; i < FEW; i++) {
		struct call_tally *tally = post_call(board, call_key(any_thread(), random() % 3));

		if (tally)
			scribble(&tally->begun, offsetof(struct call_tally, counts) - 8, 3);
		if (tally)
			scribble(&tally->counts, sizeof(tally->counts), FEW);
	}
	scribble(board->entries, FEW * sizeof(*board->entries), FEW);
}

/* Waits for a mapping of that name that can be written. */
static void *await_area(const char *name)
{
	char *line = NULL;
	size_t size = 0;

	for (;; usleep(1000)) {
		FILE *maps = fopen("/proc/self/maps", "re");

		while (getline(&line, &size, maps) > 0)
			if (strstr(line, name) && strstr(line, " rw-s "))
				return (void *)strtoull(line, NULL, 16); /* NOLINT */
		fclose(maps);
	}
}

int main(int argc, char **argv)
{
	srandom(strtoul(argv[argc - 1], NULL, 10));
	for (size_t i = 0; i < LENGTH(tables.buckets); i++)
		TAILQ_INIT(&tables.buckets[i]);
	for (size_t i = 0; i < LENGTH(tables.ports); i++)
		TAILQ_INIT(&tables.ports[i].head);
	make_zones(0);
	if (mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("nohuge", 0), 0) == MAP_FAILED)
		return 1;
	WHYSTALL_BEGIN(marked);
	WHYSTALL_END(marked);

	struct regions_shared *regions = await_area("/SYSV");
	struct calls_shared *calls = await_area("whystall-calls");
	struct dpdk_shared *polls = await_area("whystall-dpdk");

	/* A slow call that was never counted, of a thread that whystall is about to forget. */
	const struct call_tally *tally = post_call(&calls->board, call_key(NO_THREAD, 1));
	while (__atomic_load_n(&tally->key, __ATOMIC_RELAXED))
		usleep(1000);

	for (uint64_t end_ns = clock_now_ns() + SCRIBBLING_NS; clock_now_ns() < end_ns;) {
		scribble_zones();
		scribble_polls(polls);
		scribble(calls, offsetof(struct calls_shared, notes), 1000);
		scribble_board(&calls->board);
		scribble(&regions->lease_end_ticks, 3 * sizeof(uint64_t), 1);
		scribble_board(&regions->board);
		usleep(2000);
	}
	return 0;
}
