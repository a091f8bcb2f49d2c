#include "probe/dpdk/cost.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/clock.h"
#include "probe/dpdk/sides.h"

#define ROUNDS 7
#define POLLS_PER_ROUND 30000
#define BURST 32
#define PS_PER_NS 1000
#define AREA_BYTES (AREA_DATA_OFFSET + sizeof(struct dpdk_shared))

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

static uint16_t receive_nothing(void *queue __attribute__((unused)),
				void *packets __attribute__((unused)),
				uint16_t burst __attribute__((unused)))
{
	return 0;
}

static void init_port(struct port *port)
{
	*port = (struct port){ .function = receive_nothing,
			       .queues = &port->queue,
			       .lists = &port->list,
			       .queue = port };
}

/* Sanitizers would slow this loop and hide the stub's time behind their own. */
static __attribute__((noinline, no_sanitize("address", "undefined"))) int64_t
time_polls(const volatile struct port *port)
{
	uint64_t start_ns = clock_now_ns();

	for (int i = 0; i < POLLS_PER_ROUND; i++) {
		uint16_t count = port->function(port->queues[0], NULL, BURST);
		const struct dpdk_callback *callback = port->lists[0];

		if (callback)
			((rx_callback)callback->function)(0, 0, NULL, count, BURST,
							  callback->context);
	}
	return (int64_t)(clock_now_ns() - start_ns);
}

static void arm(struct port *port, char *image, bool has_fast_table)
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
	struct dpdk_shared *shared = (struct dpdk_shared *)(image + AREA_DATA_OFFSET);
	const struct area area = { .stub_address = (uintptr_t)image,
				   .data_address = (uintptr_t)shared,
				   .data = shared };

	((struct area_lease *)(image + AREA_LEASE_OFFSET))->end_tsc = UINT64_MAX;
	shared->state = DPDK_ARMED;
	dpdk_describe_side(&area, &tables, 0, 1);
	port->list = &shared->sides[0].queues[0].callback;
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static uint64_t measure(char *image, bool has_fast_table)
{
	struct port bare, probed;
	int64_t added_ns[ROUNDS];

	init_port(&bare);
	init_port(&probed);
	arm(&probed, image, has_fast_table);
	for (int i = 0; i < ROUNDS; i++)
		added_ns[i] = time_polls(&probed) - time_polls(&bare);
	qsort(added_ns, ROUNDS, sizeof(added_ns[0]), by_value);
	return MAX(added_ns[ROUNDS / 2], 0) * PS_PER_NS / POLLS_PER_ROUND;
}

uint64_t dpdk_probe_cost_ps(const struct dpdk_layout *layout)
{
	char *image =
		mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t cost_ps = 0;

	if (image == MAP_FAILED)
		return 0;
	memcpy(image, dpdk_stub_image, dpdk_stub_bytes());
	if (mprotect(image, AREA_STUB_MAX_BYTES, PROT_READ | PROT_EXEC) == 0)
		cost_ps = measure(image, layout->has_fast_table);
	munmap(image, AREA_BYTES);
	return cost_ps;
}
