#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/dpdk/census.h"
#include "collect/dpdk/polls.h"
#include "probe/dpdk/find.h"

#define PORTS 8
#define LISTS 128
#define SCRIBBLES 20

struct head {
	struct item *first;
	void *last;
};

struct item {
	struct item *next;
	void *back;
} DPDK_OWN_LINE;

/* As in DPDK 22.11, built for few ports and queues. */
static struct device {
	void *functions[11];
	struct head head;
	struct dpdk_callback *lists[2][LISTS];
	void *rest[2];
} DPDK_OWN_LINE devices[PORTS];

static struct half {
	int (*function)(void);
	void *others[2];
	void *queues;
	void *lists;
} DPDK_OWN_LINE fast_table[PORTS][2];

static void set_up_tables(void)
{
	static void *dummies[LISTS];

	memset(devices, 0, sizeof(devices));
	for (int port = 0; port < PORTS; port++) {
		devices[port].head.last = &devices[port].head;
		for (int way = DPDK_RX; way <= DPDK_TX; way++)
			fast_table[port][way] = (struct half){ .function = getpid,
							       .queues = &dummies[port],
							       .lists = dummies };
	}
}

static void start_port(int port, int device)
{
	for (int way = DPDK_RX; way <= DPDK_TX; way++)
		fast_table[port][way].lists = devices[device].lists[way];
}

static int find_here(struct dpdk_tables *tables)
{
	struct memory memory;
	struct maps maps = { 0 };
	struct error err;

	assert_int_equal(memory_open(&memory, getpid(), &err), 0);
	assert_int_equal(maps_read(&maps, getpid(), &err), 0);
	assert_int_equal(dpdk_sign(&maps), DPDK_NO_SIGN);

	int result = dpdk_find(tables, &memory, &maps, &err);

	maps_free(&maps);
	memory_close(&memory);
	return result;
}

TEST(tables_are_found_with_their_sizes)
{
	static struct item event_callback;
	struct dpdk_tables tables;

	set_up_tables();
	start_port(3, 3);
	event_callback.back = &devices[0].head;
	devices[0].head = (struct head){ &event_callback, &event_callback };

	assert_int_equal(find_here(&tables), 0);
	assert_string_equal(tables.layout->name, "21.11 to 23.07");
	assert_int_equal(tables.port_count, PORTS);
	assert_int_equal(tables.list_count, LISTS);
	assert_int_equal(tables.fast_table, (uintptr_t)fast_table);
	assert_int_equal(dpdk_lists(&tables, dpdk_side_number(3, DPDK_TX)),
			 (uintptr_t)devices[3].lists[DPDK_TX]);
}

TEST(tables_that_disagree_on_a_port_are_refused)
{
	struct dpdk_tables tables;

	set_up_tables();
	start_port(3, 4);
	assert_int_equal(find_here(&tables), -ENOENT);
}

TEST(a_list_that_holds_no_callback_is_refused)
{
	static struct dpdk_callback not_code = { .function = &not_code };
	struct dpdk_tables tables;

	set_up_tables();
	devices[2].lists[DPDK_RX][1] = &not_code;
	assert_int_equal(find_here(&tables), -ENOENT);
}

TEST(tables_that_are_half_set_up_are_refused)
{
	struct dpdk_tables tables;

	set_up_tables();
	devices[PORTS - 1].head.last = NULL;
	assert_int_equal(find_here(&tables), -ENOENT);
}

static void scribble(struct dpdk_shared *shared, unsigned short seed[3])
{
	for (size_t i = 0; i < sizeof(*shared) / sizeof(uint32_t); i++)
		((uint32_t *)shared)[i] = jrand48(seed);
	/* Plausible enough to get past the first checks. */
	for (size_t i = 0; i < DPDK_COUNTERS; i++) {
		struct dpdk_counter *counter = &shared->counters[i];

		counter->tid = getpid();
		counter->side_number %= DPDK_SIDES + 1;
		counter->queue_number %= DPDK_QUEUES + 1;
		counter->largest_batch %= 2 * DPDK_LARGEST_BATCH;
		counter->buckets = &shared->buckets[DPDK_BUCKETS - i];
	}
}

TEST(scribbled_counters_are_not_believed)
{
	struct dpdk_shared *shared = aligned_alloc(_Alignof(struct dpdk_shared), sizeof(*shared));
	const struct area area = { .data = shared, .data_address = (uintptr_t)shared };
	struct collection collection = { 0 };
	unsigned short seed[3] = { 1 };
	struct error err;

	assert_int_equal(
		writer_open(&collection.writer, open("/dev/null", O_WRONLY | O_CLOEXEC), &err), 0);
	scribble(shared, seed);

	struct polls *polls = polls_open(&collection, getpid(), &area);

	for (int i = 0; i < SCRIBBLES; i++) {
		scribble(shared, seed);
		polls_put(polls, clock_now_ns(), false);
	}
	assert_false(polls_saw_rx(polls));
	assert_false(polls_saw_tx(polls));
	polls_close(polls);
	assert_int_equal(writer_close(collection.writer, &err), 0);
	free(shared);
}

static void expect_release(const char *library, const char *release)
{
	char found[16] = "";

	assert_int_equal(census_release_of(library, found, sizeof(found)), *release != '\0');
	assert_string_equal(found, release);
}

TEST(a_library_gives_its_release)
{
	expect_release("librte_eal.so.20.0", "19.11");
	expect_release("librte_eal.so.20.0.3", "20.08");
	expect_release("librte_eal.so.21.1", "21.02");
	expect_release("librte_eal.so.22.1", "22.03");
	expect_release("librte_eal.so.24.0 (deleted)", "23.11");
	expect_release("librte_eal.so.26.2", "26.07");
	expect_release("librte_eal.so.26.3", "");
	expect_release("librte_eal.so.23", "");
	expect_release("librte_eal.so.9.1", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_are_found_with_their_sizes),
		cmocka_unit_test(tables_that_disagree_on_a_port_are_refused),
		cmocka_unit_test(a_list_that_holds_no_callback_is_refused),
		cmocka_unit_test(tables_that_are_half_set_up_are_refused),
		cmocka_unit_test(scribbled_counters_are_not_believed),
		cmocka_unit_test(a_library_gives_its_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
