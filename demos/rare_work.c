/* A quick function that now and then tidies a table, or touches a page for the first time. */
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>

#include "scenario.h"

#define FLOWS 16384
#define HASH_ROUNDS 100
#define PACKETS_A_SWEEP 3001
#define RECORD_BYTES 2
#define LOG_BYTES ((size_t)4 << 20)

static volatile uint32_t flows[FLOWS];
static volatile uint8_t *log_bytes;

DEMO_FUNCTION void demo_expire_flows(void)
{
	for (size_t i = 0; i < FLOWS; i++)
		flows[i] /= 2;
}

DEMO_FUNCTION void demo_handle_packet(uint64_t number)
{
	uint64_t hash = number;

	for (int round = 0; round < HASH_ROUNDS; round++)
		hash = (hash ^ hash >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	if (number % PACKETS_A_SWEEP == 0)
		demo_expire_flows();
	flows[hash % FLOWS]++;
	log_bytes[number * RECORD_BYTES % LOG_BYTES] = hash;
}

int demo_rare_work(void)
{
	void *log =
		mmap(NULL, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (log == MAP_FAILED)
		return errno;
	madvise(log, LOG_BYTES, MADV_NOHUGEPAGE);
	log_bytes = log;
	for (uint64_t number = 0;; number++) {
		if (number * RECORD_BYTES % LOG_BYTES == 0)
			madvise(log, LOG_BYTES, MADV_DONTNEED);
		demo_handle_packet(number);
	}
}
