/* Tables in this program's own memory, laid out as rte_eventdev_core.h of each release has them. */
#include <string.h>
#include <unistd.h>

#include "unit.h"

#include "probe/dpdk/event_table.h"

#define DEVICE 3

#define WORDS_TO_24_07 24
#define WORDS_FROM_24_11 16

static uint64_t table[16 * WORDS_TO_24_07] __attribute__((aligned(64)));

static struct {
	int socket;
	uint8_t number, queues, port_count;
	void *ports[255];
} data __attribute__((aligned(64))) = { 0, DEVICE, 1, 1, { &data } };

static void function(void)
{
}

/* The words that are marked f hold functions. */
static uint64_t *fill(size_t entry_words, const char *words)
{
	uint64_t *entry = &table[DEVICE * entry_words];

	memset(table, 0, sizeof(table));
	entry[0] = (uintptr_t)data.ports;
	for (size_t i = 1; words[i]; i++)
		entry[i] = words[i] == 'f' ? (uintptr_t)function : words[i] == 'x';
	return entry;
}

static bool finds(const char *version)
{
	struct event_table found = { 0 };
	uint64_t words[EVENT_ENTRY_WORDS];
	struct maps maps = { 0 };
	struct memory memory;
	struct error err;

	assert_int_equal(memory_open(&memory, getpid(), &err) ?: maps_read(&maps, getpid(), &err),
			 0);
	if (event_table_find(&found, event_layout_for(version), &memory, &maps, &err) == 0) {
		assert_int_equal(found.address, (uintptr_t)table);
		assert_true(event_entry_read(words, &found, &memory, DEVICE));
		assert_false(event_entry_read(words, &found, &memory, 0));
	}
	maps_free(&maps);
	memory_close(&memory);
	return found.layout;
}

TEST(the_release_gives_the_layout)
{
	assert_int_equal(event_layout_for("21.11.0")->burst_word, 6);
	assert_int_equal(event_layout_for("24.07.0-rc1")->single_word, 5);
	assert_int_equal(event_layout_for("24.11.3")->burst_word, 4);
	assert_int_equal(event_layout_for("26.07.0")->single_word, 0);
	assert_null(event_layout_for("21.08.0"));
	assert_null(event_layout_for("26.11.0"));
	assert_null(event_layout_for(""));
}

TEST(a_started_device_gives_the_table_away)
{
	fill(WORDS_TO_24_07, "dffffff-ff");
	assert_true(finds("22.11.1"));

	uint64_t *entry = fill(WORDS_FROM_24_11, "dffff------ff");
	assert_true(finds("25.11.0"));
	assert_false(finds("22.11.1"));
	memcpy(entry + WORDS_FROM_24_11, entry, WORDS_FROM_24_11 * sizeof(*entry));
	assert_false(finds("25.11.0"));
	fill(WORDS_FROM_24_11, "dffffx");
	assert_false(finds("25.11.0"));
	fill(WORDS_FROM_24_11, "dffff");
	data.ports[0] = NULL;
	assert_false(finds("25.11.0"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_release_gives_the_layout),
		cmocka_unit_test(a_started_device_gives_the_table_away),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
