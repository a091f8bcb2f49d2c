/*
 * Scripted samples. The kernel takes real ones, on the clock, into a ring that nobody may write to.
 * So its reader is given a copy of the ring, which is brought up to date whenever epoll_wait()
 * returns. On the way, a sample that asks for a data source gets the script's period, address and
 * source for the code that it hit, or is dropped if the script has none.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scripted.h"

#define MAX_RINGS 256
#define MAX_SAMPLERS 4096
#define LATENCY_CYCLES 200
#define FIELDS                                                                              \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |           \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_REGS_INTR)

/* The layout of FIELDS, with one register. */
struct sample {
	struct perf_event_header header;
	uint64_t ids, time, address, id, cpu, period, weight, source, abi, ip;
};

struct sampler {
	uint64_t id, config;
	const struct pmu *pmu;
	double per_s;
	size_t turn;
};

struct ring {
	struct perf_event_mmap_page *real, *copy;
	size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ring rings[MAX_RINGS];
static struct sampler samplers[MAX_SAMPLERS];
static size_t sampler_count;

void samples_note(const struct event *event)
{
	if (!script.has_spots || !event->pmu || event->attr.sample_type != FIELDS)
		return;
	pthread_mutex_lock(&lock);
	if (sampler_count == MAX_SAMPLERS)
		abort();

	struct sampler *sampler = &samplers[sampler_count++];

	*sampler = (struct sampler){ 0, event->config, event->pmu, event_rate(event, 0), 0 };
	syscall(SYS_ioctl, event->fd, PERF_EVENT_IOC_ID, &sampler->id);
	pthread_mutex_unlock(&lock);
}

/* The spots of one place take turns. Returns whether the sample is to be kept. */
static bool rewrite(struct sample *sample, struct sampler *sampler)
{
	const struct pmu *pmu = sampler->pmu;
	bool has_spots = false;

	for (size_t i = 0; i < pmu->spot_count; i++) {
		const struct spot *spot = &pmu->spots[++sampler->turn % pmu->spot_count];

		has_spots |= spot->config == sampler->config;
		if (spot->config != sampler->config || sample->ip - spot->start >= spot->size)
			continue;
		sample->period = (uint64_t)(sample->period * spot->per_s / 1e9);
		sample->address = spot->address;
		sample->source = spot->source;
		sample->weight = spot->address ? LATENCY_CYCLES : 0;
		return true;
	}
	sample->period = (uint64_t)(sample->period * sampler->per_s / 1e9);
	return !has_spots;
}

static bool pass_on(struct sample *sample)
{
	if (sample->header.type != PERF_RECORD_SAMPLE || sample->header.size != sizeof(*sample))
		return true;
	for (size_t i = 0; i < sampler_count; i++)
		if (samplers[i].id == sample->id)
			return rewrite(sample, &samplers[i]);
	return true;
}

static uint64_t *word_at(const struct ring *ring, void *start, uint64_t position)
{
	return (uint64_t *)((char *)start + getpagesize() + position % ring->bytes);
}

static void catch_up(const struct ring *ring)
{
	static union {
		struct sample sample;
		uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
	} record;
	uint64_t head = __atomic_load_n(&ring->real->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = ring->real->data_tail; at < head;) {
		record.words[0] = *word_at(ring, ring->real, at);

		size_t size = record.sample.header.size;

		if (ring->copy->data_head + size - ring->copy->data_tail > ring->bytes)
			return;
		for (size_t i = 0; i < size; i += sizeof(uint64_t))
			record.words[i / sizeof(uint64_t)] = *word_at(ring, ring->real, at + i);
		at += size;
		__atomic_store_n(&ring->real->data_tail, at, __ATOMIC_RELEASE);
		if (!pass_on(&record.sample))
			continue;
		for (size_t i = 0; i < size; i += sizeof(uint64_t))
			*word_at(ring, ring->copy, ring->copy->data_head + i) =
				record.words[i / sizeof(uint64_t)];
		ring->copy->data_head += size;
	}
}

EXPORTED int epoll_wait(int epfd, void *ready, int maxevents, int timeout)
{
	int count = (int)syscall(SYS_epoll_pwait, (long)epfd, ready, (long)maxevents, (long)timeout,
				 NULL, 0L);

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MAX_RINGS && count > 0; i++)
		if (rings[i].copy)
			catch_up(&rings[i]);
	pthread_mutex_unlock(&lock);
	return count;
}

static struct ring *ring_of(const void *copy)
{
	for (size_t i = 0; i < MAX_RINGS; i++)
		if (rings[i].copy == copy)
			return &rings[i];
	return NULL;
}

/* A ring whose owner takes samples is being watched directly, with no epoll_wait() to go by. */
static bool is_shared_ring(int fd)
{
	return script.has_spots && fd >= 0 && fd < MAX_FDS && events[fd] &&
	       !events[fd]->attr.sample_period;
}

static void *map(void *address, size_t bytes, int protection, int flags, int fd, off_t offset)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)syscall(SYS_mmap, address, bytes, (long)protection, (long)flags, (long)fd,
			       offset);
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
	bool is_ring = fd >= 0 && fd < MAX_FDS && events[fd];

	if (is_ring && !ring_can_be_locked(len)) {
		errno = EPERM;
		return MAP_FAILED;
	}

	void *real = map(addr, len, prot, flags, fd, offset);

	if (is_ring && real != MAP_FAILED)
		ring_locked(real, len);
	if (real == MAP_FAILED || !is_shared_ring(fd))
		return real;

	void *copy = map(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pthread_mutex_lock(&lock);
	*ring_of(NULL) = (struct ring){ real, copy, len - getpagesize() };
	pthread_mutex_unlock(&lock);
	return copy;
}

EXPORTED int munmap(void *addr, size_t len)
{
	if (script.has_spots && addr) {
		pthread_mutex_lock(&lock);

		struct ring *ring = ring_of(addr);

		if (ring) {
			ring_unlocked(ring->real);
			syscall(SYS_munmap, ring->real, len);
			ring->copy = NULL;
		}
		pthread_mutex_unlock(&lock);
	}
	ring_unlocked(addr);
	return (int)syscall(SYS_munmap, addr, len);
}
