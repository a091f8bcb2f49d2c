#include "probe/dpdk/cost.h"

#include <sys/param.h>

#include "base/clock.h"
#include "probe/dpdk/sides.h"
#include "probe/rehearsal.h"

#define POLLS_PER_LAP 1000
#define LAPS_PER_ROUND 8
#define BURST 32

enum {
	BARE,
	PROBED,
	PORTS
};

typedef uint16_t (*rx_callback)(uint16_t port, uint16_t queue, void *packets, uint16_t count,
				uint16_t burst, void *context);

/* The least of DPDK that the stub needs: one side of a port, with one queue. */
struct port {
	dpdk_burst function;
	void **queues;
	struct dpdk_callback **lists;

	dpdk_burst device_function;
	struct dpdk_callback *list;
	void *queue;
};

static uint16_t receive_burst(void *queue __attribute__((unused)),
			      void *packets __attribute__((unused)), uint16_t burst)
{
	return burst;
}

static void init_port(struct port *port)
{
	*port = (struct port){ .function = receive_burst,
			       .queues = &port->queue,
			       .lists = &port->list,
			       .queue = port };
}

/* Sanitizers would slow this loop and hide the stub's time behind their own. */
static __attribute__((noinline, no_sanitize("address", "undefined"))) int64_t
time_polls(const volatile struct port *port)
{
	uint64_t start_ns = clock_now_ns();

	for (int i = 0; i < POLLS_PER_LAP; i++) {
		uint16_t count = port->function(port->queues[0], NULL, BURST);
		const struct dpdk_callback *callback = port->lists[0];

		if (callback)
			((rx_callback)callback->function)(0, 0, NULL, count, BURST,
							  callback->context);
	}
	return (int64_t)(clock_now_ns() - start_ns);
}

static void arm(struct port *port, const struct area *area, bool has_fast_table)
{
	const struct dpdk_layout layout = {
		.has_fast_table = has_fast_table,
		.function_offset = offsetof(struct port, function),
		.queues_offset = offsetof(struct port, queues),
		.lists_offset = offsetof(struct port, lists),
	};
	const struct dpdk_tables tables = {
		.layout = &layout,
		.devices = (uintptr_t)&port->device_function,
		.device_lists_offset = DPDK_WORD_BYTES,
		.fast_table = (uintptr_t)port,
		.list_count = 1,
	};
	struct dpdk_shared *shared = area->data;

	shared->state = DPDK_ARMED;
	dpdk_describe_side(area, &tables, 0, 1);
	port->list = &shared->sides[0].queues[0].callback;
}

/* The fastest laps, because whatever else the machine does can only slow one. */
static int64_t time_round(void *context)
{
	const struct port *ports = context;
	int64_t probed_ns = INT64_MAX, bare_ns = INT64_MAX;

	for (int lap = 0; lap < LAPS_PER_ROUND; lap++) {
		int64_t lap_ns = time_polls(&ports[PROBED]);

		probed_ns = MIN(probed_ns, lap_ns);
		lap_ns = time_polls(&ports[BARE]);
		bare_ns = MIN(bare_ns, lap_ns);
	}
	return probed_ns - bare_ns;
}

uint64_t dpdk_probe_cost_ps(const struct dpdk_layout *layout)
{
	const struct area_spec spec = { .stub = dpdk_stub_image,
					.stub_bytes = dpdk_stub_bytes,
					.data_bytes = sizeof(struct dpdk_shared) };
	struct port ports[PORTS];
	struct area area;

	if (!rehearsal_open(&area, &spec))
		return 0;
	init_port(&ports[BARE]);
	init_port(&ports[PROBED]);
	arm(&ports[PROBED], &area, layout->has_fast_table);

	uint64_t added_ns = rehearsal_median(time_round, ports);

	rehearsal_close(&area, &spec);
	return added_ns * PS_PER_NS / POLLS_PER_LAP;
}
