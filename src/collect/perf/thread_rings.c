#include "collect/perf/thread_rings.h"

#define MOST_BYTES_IN_LARGE_RINGS (PERF_RINGS_MOST_BYTES / 2)
/* When memory runs out, one ring in so many is given back, for other sources and for runners. */
#define GIVEN_BACK_SHARE 8
#define UPDATES_UNTIL_ASLEEP 10

struct seat {
	pid_t tid;
	int ring; /* its number in the drain, or 0 */
	size_t ring_bytes;
	uint64_t listed_update, ran_update; /* the last; the latter is 0 if there was none */
	bool is_new;
	bool is_unwatchable;
};

struct thread_rings {
	struct target *target;
	struct perf_drain *drain;
	struct perf_sites sites;
	size_t large_bytes, most_descriptors;

	struct table seats; /* by thread id */
	uint64_t update;
	size_t mapped_bytes;
	size_t most_bytes; /* beyond which a sleeper gets no ring */
	bool has_run_out;
	bool is_short; /* some thread has no ring now */
	struct error shortage;
};

struct thread_rings *thread_rings_new(struct target *target, const struct perf_rings *rings,
				      const struct perf_sites *model, size_t most_descriptors)
{
	struct thread_rings *made = alloc_zeroed(1, sizeof(*made));

	*made = (struct thread_rings){ target,		 rings->drain,
				       *model,		 rings->bytes,
				       most_descriptors, .most_bytes = PERF_RINGS_MOST_BYTES };
	error_set(&made->shortage, ENOBUFS, "there are too many threads for each to have a buffer");
	error_remedy(&made->shortage, "record its CPUs with -C");
	return made;
}

void thread_rings_free(struct thread_rings *rings)
{
	if (!rings)
		return;
	perf_sites_close(&rings->sites);
	table_free(&rings->seats);
	free(rings);
}

static struct seat *find_seat(const struct thread_rings *rings, pid_t tid)
{
	return table_find(&rings->seats, &tid, sizeof(tid));
}

static int give_ring(struct thread_rings *rings, struct seat *seat, size_t bytes)
{
	struct perf_sites *sites = &rings->sites;
	struct error why;
	int result = perf_sites_add(sites, seat->tid, PERF_ANY_CPU, bytes, &why);

	if (result == 0) {
		result = perf_drain_add(rings->drain, perf_sites_last(sites)->fds[0], bytes, &why);
		if (result < 0 || sites->list.count > rings->most_descriptors)
			perf_sites_remove(sites, perf_sites_last(sites));
	}
	seat->is_unwatchable = perf_can_do_without(rings->target, seat->tid, result);
	if (seat->is_unwatchable)
		return 0;
	if (result < 0) {
		rings->shortage = why;
		return result;
	}
	seat->ring = result;
	seat->ring_bytes = bytes;
	rings->mapped_bytes += bytes;
	return 0;
}

static void forget_ring(struct thread_rings *rings, struct seat *seat)
{
	rings->mapped_bytes -= seat->ring_bytes;
	seat->ring_bytes = 0;
	seat->ring = 0;
}

static void take_ring(struct thread_rings *rings, struct seat *seat)
{
	perf_drain_remove(rings->drain, seat->ring);
	forget_ring(rings, seat);
	array_each(site, &rings->sites.list)
		if (site->tid == seat->tid)
			perf_sites_remove(&rings->sites, site);
}

static bool lacks_ring(const struct seat *seat)
{
	return !seat->ring && !seat->is_unwatchable;
}

/* From whoever has slept longest, or else makes a large one small. Returns whether it could. */
static bool make_room(struct thread_rings *rings)
{
	struct seat *idlest = NULL, *large = NULL;

	table_each(struct seat, seat, &rings->seats) {
		if (seat->ring && (!idlest || seat->ran_update <= idlest->ran_update))
			idlest = seat;
		if (seat->ring_bytes > PERF_RING_BYTES_LEAST)
			large = seat;
	}
	if (idlest &&
	    (!idlest->ran_update || idlest->ran_update + UPDATES_UNTIL_ASLEEP < rings->update)) {
		take_ring(rings, idlest);
		return true;
	}
	if (large) {
		take_ring(rings, large);
		give_ring(rings, large, PERF_RING_BYTES_LEAST);
	}
	return large;
}

static int serve_runner(struct thread_rings *rings, struct seat *seat)
{
	if (!rings->has_run_out && rings->mapped_bytes < MOST_BYTES_IN_LARGE_RINGS &&
	    give_ring(rings, seat, rings->large_bytes) == 0)
		return 0;
	if (rings->mapped_bytes >= PERF_RINGS_MOST_BYTES + MOST_BYTES_IN_LARGE_RINGS &&
	    !make_room(rings))
		return -ENOBUFS;
	for (;;) {
		int result = give_ring(rings, seat, PERF_RING_BYTES_LEAST);

		if (result == 0 || !make_room(rings))
			return result;
	}
}

/* The youngest sleepers' go. */
static void give_some_back(struct thread_rings *rings)
{
	size_t bytes = 0;

	rings->has_run_out = true;
	rings->most_bytes = rings->mapped_bytes - rings->mapped_bytes / GIVEN_BACK_SHARE;
	table_each(struct seat, seat, &rings->seats) {
		bytes += seat->ring_bytes;
		if (seat->ring && !seat->ran_update && bytes > rings->most_bytes)
			take_ring(rings, seat);
	}
}

static bool has_room_for_sleeper(const struct thread_rings *rings)
{
	return rings->mapped_bytes + PERF_RING_BYTES_LEAST <= rings->most_bytes;
}

static void list_threads(struct thread_rings *rings)
{
	rings->update++;
	array_each(pid, &rings->target->processes) {
		const pid_list *tids = target_threads(rings->target, *pid);

		array_each(tid, tids) {
			struct seat *seat =
				table_get(&rings->seats, tid, sizeof(*tid), sizeof(*seat));

			seat->is_new = !seat->tid;
			seat->tid = *tid;
			seat->listed_update = rings->update;
			if (seat->is_new && (rings->sites.start_at_exec || proc_is_running(*tid)))
				seat->ran_update = rings->update;
		}
	}
}

/* The drain lets go of their rings by itself. */
static void forget_ended_threads(struct thread_rings *rings)
{
	size_t before = table_count(&rings->seats);

	table_each(struct seat, seat, &rings->seats) {
		if (seat->listed_update == rings->update)
			continue;
		forget_ring(rings, seat);
		table_remove(&rings->seats, seat);
	}
	if (table_count(&rings->seats) == before)
		return;
	for (size_t i = rings->sites.list.count; i-- > 0;)
		if (!find_seat(rings, rings->sites.list.items[i].tid))
			perf_sites_remove(&rings->sites, &rings->sites.list.items[i]);
}

/* Running threads come first, and get the larger rings. Returns the first failure for one. */
static int serve_all(struct thread_rings *rings)
{
	int result = 0;

	table_each(struct seat, seat, &rings->seats)
		if (result == 0 && lacks_ring(seat) && seat->ran_update == rings->update)
			result = serve_runner(rings, seat);
	rings->is_short = false;
	table_each(struct seat, seat, &rings->seats) {
		if (lacks_ring(seat) && has_room_for_sleeper(rings) &&
		    give_ring(rings, seat, PERF_RING_BYTES_LEAST) < 0)
			give_some_back(rings);
		rings->is_short |= lacks_ring(seat);
	}
	rings->sites.start_at_exec = false;
	return result;
}

int thread_rings_start(struct thread_rings *rings, struct error *err)
{
	list_threads(rings);
	serve_all(rings);
	*err = rings->shortage;
	return rings->is_short && !rings->mapped_bytes ? -ENOBUFS : 0;
}

int thread_rings_update(struct thread_rings *rings, const pid_list *runners, struct error *err)
{
	bool missed = false;

	list_threads(rings);
	forget_ended_threads(rings);
	array_each(tid, runners) {
		struct seat *seat = find_seat(rings, *tid);

		if (!seat)
			continue;
		missed |= lacks_ring(seat) && !seat->is_new;
		seat->ran_update = rings->update;
	}

	int result = serve_all(rings);

	*err = rings->shortage;
	return result ?: missed ? -ENOBUFS : 0;
}

bool thread_rings_are_short(const struct thread_rings *rings)
{
	return rings->is_short;
}

const struct perf_sites *thread_rings_sites(const struct thread_rings *rings)
{
	return &rings->sites;
}
