#include "collect/napi/napi.h"

#include "base/clock.h"
#include "collect/napi/polls.h"
#include "collect/napi/programs.h"
#include "collect/napi/sockets.h"

struct watch {
	struct collection *collection;
	uint64_t last_tick_ns;
	struct napi_polls *polls; /* NULL if they cannot be seen */
	struct cpu_times times;
	struct xdp_programs programs;
	struct xdp_sockets sockets;
};

static int open_watch(void **state, struct collection *collection, struct error *err)
{
	(void)err;
	if (!collection->nics.count)
		return 0;

	struct watch *watch = alloc_zeroed(1, sizeof(*watch));

	watch->collection = collection;
	watch->polls = napi_polls_open(collection);
	xdp_programs_open(&watch->programs, collection);
	*state = watch;
	return 0;
}

/* By its own clock: the sources before it may have been slow, and the counts do not wait. */
static void read_all(void *state, uint64_t tick_ns)
{
	(void)tick_ns;

	struct watch *watch = state;
	uint64_t now_ns = clock_now_ns();
	const struct napi_tick tick = { watch->collection, now_ns,
					watch->last_tick_ns ? now_ns - watch->last_tick_ns : 0 };

	watch->last_tick_ns = now_ns;
	if (watch->polls)
		napi_polls_tick(watch->polls, &tick, &watch->times);
	cpu_times_tick(&watch->times, &tick);
	xdp_sockets_tick(&watch->sockets, &tick);
	xdp_programs_tick(&watch->programs, &tick);
}

static uint64_t wake(void *state, uint64_t now_ns)
{
	struct watch *watch = state;

	return watch->polls ? napi_polls_wake(watch->polls, now_ns) : UINT64_MAX;
}

static void close_watch(void *state)
{
	struct watch *watch = state;

	napi_polls_close(watch->polls);
	xdp_programs_close(&watch->programs);
	xdp_sockets_close(&watch->sockets);
	array_free(&watch->times.by_cpu);
	free(watch);
}

const struct source napi_source = {
	.open = open_watch,
	.start = read_all,
	.tick = read_all,
	.wake = wake,
	.close = close_watch,
	/* Once our BPF programs are gone, samples in them would be named after their neighbours. */
	.closes_last = true,
};
