#include "collect/perf/cpu_rings.h"

#include <errno.h>
#include <unistd.h>

#include "base/cpus.h"

#define GENEROUS_TOTAL_BYTES (64 * PERF_RING_BYTES_ENOUGH)

/* Returns the owner's descriptor. */
static int add_ring(struct perf_rings *rings, struct perf_event_attr owner, pid_t tid, int cpu,
		    size_t bytes, struct error *err)
{
	perf_sites_set_watermark(&owner, bytes);

	int fd = perf_event_open(&owner, tid, cpu, err);
	int result = fd < 0 ? fd : perf_drain_add(rings->drain, fd, bytes, err);

	if (fd >= 0 && result < 0)
		close(fd);
	return result < 0 ? result : fd;
}

static void close_each(struct perf_rings *rings)
{
	perf_drain_clear(rings->drain);
	array_each(ring, &rings->by_cpu)
		if (!ring->is_borrowed)
			close(ring->fd);
	rings->by_cpu.count = 0;
}

/* A ring's owner is an idle event on our own thread, so it outlives any of the target's. */
static int try_open(struct perf_rings *rings, const cpu_set_t *cpus, struct error *err)
{
	struct perf_event_attr owner = perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;

		int fd = add_ring(rings, owner, PERF_SELF, cpu, rings->bytes, err);
		if (fd < 0)
			return fd;
		*array_push(&rings->by_cpu) = (struct perf_cpu_ring){ .cpu = cpu, .fd = fd };
	}
	return 0;
}

static bool is_wasteful(size_t ring_bytes, size_t count)
{
	return ring_bytes * count >
	       (ring_bytes > PERF_RING_BYTES_ENOUGH ? GENEROUS_TOTAL_BYTES : PERF_RINGS_MOST_BYTES);
}

int perf_rings_open(struct perf_rings *rings, const cpu_set_t *cpus, struct error *err)
{
	while (is_wasteful(rings->bytes, CPU_COUNT(cpus)))
		rings->bytes /= 2;
	for (;; rings->bytes /= 2) {
		int result = try_open(rings, cpus, err);
		bool too_large = result == -EPERM || result == -ENOMEM;

		if (!too_large || rings->bytes <= PERF_RING_BYTES_LEAST)
			return result;
		close_each(rings);
	}
}

int perf_rings_add_sites(struct perf_rings *rings, struct perf_sites *sites, pid_t tid,
			 struct error *err)
{
	array_each(ring, &rings->by_cpu) {
		int result = perf_sites_add(sites, tid, ring->cpu, rings->bytes, err);

		if (result == 0)
			result = perf_sites_connect(sites, perf_sites_last(sites), ring->fd, err);
		if (result < 0)
			return result;
		/* Its mapping keeps the owner alive, and others can join the ring by this site. */
		if (!ring->is_borrowed) {
			close(ring->fd);
			ring->fd = perf_sites_last(sites)->fds[0];
			ring->is_borrowed = true;
		}
	}
	return 0;
}

/* It fails until the kernel has finished bringing the CPU up. */
static bool revive_site(struct perf_cpu_ring *ring, struct perf_sites *sites, size_t index)
{
	struct error ignored;

	if (perf_sites_add(sites, PERF_ANY_THREAD, ring->cpu, sites->list.items[index].ring_bytes,
			   &ignored) < 0)
		return false;

	bool joined = perf_sites_connect(sites, perf_sites_last(sites), ring->fd, &ignored) == 0;

	perf_sites_remove(sites, joined ? &sites->list.items[index] : perf_sites_last(sites));
	ring->fd = sites->list.items[index].fds[0];
	return joined;
}

/* The rings belong to a thread of ours, and outlast a CPU's absence. Its own events do not. */
bool perf_rings_revive_sites(struct perf_rings *rings, struct perf_sites *sites)
{
	struct error ignored;
	cpu_set_t online;
	bool any = false;

	if (cpus_online(&online, &ignored) < 0)
		return false;
	for (size_t i = 0; i < sites->list.count; i++) {
		struct perf_cpu_ring *ring = &rings->by_cpu.items[i];

		if (!CPU_ISSET(ring->cpu, &online)) {
			ring->was_offline = true;
		} else if (ring->was_offline && revive_site(ring, sites, i)) {
			ring->was_offline = false;
			any = true;
		}
	}
	return any;
}

int perf_rings_listen_elsewhere(struct perf_rings *rings, const cpu_set_t *chosen,
				const struct perf_event_attr *model, struct error *err)
{
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	cpu_set_t online;
	int result = cpus_online(&online, err);

	attr.disabled = 0;
	attr.mmap = model->mmap;
	attr.mmap2 = model->mmap2;
	attr.comm = model->comm;
	attr.task = model->task;
	attr.ksymbol = model->ksymbol;
	for (int cpu = 0; cpu < CPU_SETSIZE && result == 0; cpu++) {
		if (!CPU_ISSET(cpu, &online) || CPU_ISSET(cpu, chosen))
			continue;

		int fd = add_ring(rings, attr, PERF_ANY_THREAD, cpu, PERF_RING_BYTES_LEAST, err);
		result = fd < 0 ? fd : close(fd);
	}
	return result;
}

void perf_rings_close(struct perf_rings *rings)
{
	close_each(rings);
	array_free(&rings->by_cpu);
}
