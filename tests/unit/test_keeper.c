/* The flight recorder over many rotations, on a clock that the test moves. */
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "recording.h"

#include "analyze/report.h"
#include "live/keep/keeper.h"

#define FLUSH_NS (NS_PER_S / 2)
#define TICK_NS (NS_PER_S / 10)
#define DISK_BYTES 400000

struct flight {
	char folder[32];
	struct output output;
	struct scratch scratch;
	struct keeper *keeper;
	uint64_t age_ns;
	uint64_t samples_per_flush;
	size_t most_bytes, rotations;
	ino_t inode;
};

static char told[1 << 16];

__attribute__((format(printf, 1, 2))) static void tell(const char *format, ...)
{
	size_t used = strlen(told);
	va_list args;

	va_start(args, format);
	vsnprintf(told + used, sizeof(told) - used, format, args);
	va_end(args);
}

static void put(struct flight *flight, struct record record)
{
	record.time_ns = START_NS + flight->age_ns;
	writer_put(flight->scratch.writer, &record);
}

static void take_off(struct flight *flight, struct keep_options options, uint64_t samples_per_flush)
{
	struct error err;

	*flight = (struct flight){ "/tmp/keeper-XXXXXX", .samples_per_flush = samples_per_flush };
	assert_int_equal(chdir(mkdtemp(flight->folder)), 0);
	assert_int_equal(output_create(&flight->output, "run.why", &err), 0);
	assert_int_equal(writer_open(&flight->scratch.writer, dup(flight->output.fd), &err), 0);
	*told = '\0';
	options.tell = tell;
	options.disk_bytes = DISK_BYTES;
	flight->keeper = keeper_open(&flight->output, &options);
	keeper_attach(flight->keeper, flight->scratch.writer);
	put(flight, (struct record){ RECORD_RUN, .run = { .target_kind = TARGET_PROCESS,
							  .tick_ns = TICK_NS } });
}

static size_t count_files(const char *pattern)
{
	glob_t found;
	size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;

	globfree(&found);
	return count;
}

static void weigh_folder(struct flight *flight)
{
	struct stat status;
	size_t bytes = 0;
	glob_t found;

	assert_int_equal(glob("*", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		bytes += stat(found.gl_pathv[i], &status) == 0 ? status.st_size : 0;
	globfree(&found);
	flight->most_bytes = MAX(flight->most_bytes, bytes);
	assert_int_equal(fstat(flight->output.fd, &status), 0);
	flight->rotations += status.st_ino != flight->inode;
	flight->inode = status.st_ino;
}

/* Random periods keep the samples from compressing. */
static int try_flush(struct flight *flight, uint64_t dropped, struct error *err)
{
	for (uint64_t i = 0; i < flight->samples_per_flush; i++)
		scratch_sample(&flight->scratch,
			       flight->age_ns + i * FLUSH_NS / flight->samples_per_flush, 1,
			       arc4random(), "main;parse");
	flight->age_ns += FLUSH_NS;
	put(flight, (struct record){ RECORD_DPDK_PORT_STATS, .span_ns = FLUSH_NS,
				     .dpdk_port_stats = { .pid = 1, .rx_missed = dropped } });

	int rc = writer_flush(flight->scratch.writer, err);

	keeper_step(flight->keeper, START_NS + flight->age_ns);
	weigh_folder(flight);
	return rc;
}

static void fly(struct flight *flight, int flushes, uint64_t dropped_in_each)
{
	while (flushes--)
		assert_int_equal(try_flush(flight, dropped_in_each, &(struct error){ 0 }), 0);
}

static void land(struct flight *flight)
{
	put(flight, (struct record){ RECORD_END, .end.reason = END_TIME_UP });
	scratch_finish(&flight->scratch);
	assert_int_equal(keeper_finish(flight->keeper, &(struct error){ 0 }), 0);
	weigh_folder(flight);
	assert_in_range(flight->most_bytes, 1, DISK_BYTES);
	assert_int_equal(count_files("*.part"), 0);
}

static void remove_files(const char *pattern)
{
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		assert_int_equal(unlink(found.gl_pathv[i]), 0);
	globfree(&found);
}

static void clear_up(struct flight *flight)
{
	keeper_close(flight->keeper);
	output_free(&flight->output);
	remove_files("*");
	assert_int_equal(rmdir(flight->folder), 0);
}

struct held {
	uint64_t from_ns, to_ns, dropped;
};

/* It must have every sample of the time that it claims, each with its stack. */
static struct held check_whole(const struct flight *flight, const char *pattern)
{
	struct reader *reader;
	struct report report;
	struct error err;
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	assert_int_equal(found.gl_pathc, 1);
	assert_int_equal(reader_open(&reader, found.gl_pathv[0], &err), 0);
	assert_int_equal(report_build(&report, reader, &(struct selection){ 0 }, &err), 0);
	assert_true(report_is_complete(&report));
	assert_int_equal(report.profile.functions.count, 2);
	assert_int_equal(report.profile.root.total.samples,
			 report.run.duration_ns * flight->samples_per_flush / FLUSH_NS);

	struct held held = { report.run.skipped_ns, report.run.skipped_ns + report.run.duration_ns,
			     report.dpdk.ports.items[0]->counts.stats.rx_missed };

	report_free(&report);
	reader_close(reader);
	globfree(&found);
	return held;
}

TEST(ends_with_exactly_the_last_seconds)
{
	struct flight flight;

	take_off(&flight, (struct keep_options){ .duration_ns = 3 * NS_PER_S }, 100);
	fly(&flight, 400, 0);
	land(&flight);

	struct held held = check_whole(&flight, "*");

	assert_int_equal(held.from_ns, 197 * NS_PER_S);
	assert_int_equal(held.to_ns, 200 * NS_PER_S);
	assert_string_equal(told, "");
	clear_up(&flight);
}

TEST(keeps_less_and_says_so_when_the_disk_is_short)
{
	struct flight flight;

	take_off(&flight, (struct keep_options){ .duration_ns = 3600 * NS_PER_S }, 2000);
	fly(&flight, 300, 0);
	land(&flight);
	assert_true(flight.rotations > 30);

	struct held held = check_whole(&flight, "*");

	assert_in_range(held.to_ns - held.from_ns, NS_PER_S, 10 * NS_PER_S);
	assert_int_equal(held.to_ns, 150 * NS_PER_S);
	assert_non_null(strstr(told, "only the last"));
	clear_up(&flight);
}

TEST(drops_save_what_came_before_once_they_pass_the_threshold)
{
	struct flight flight;

	take_off(&flight, (struct keep_options){ .duration_ns = 4 * NS_PER_S, .drops = 100 }, 100);
	fly(&flight, 100, 49);
	fly(&flight, 1, 51);
	fly(&flight, 2, 0);
	land(&flight);

	struct held held = check_whole(&flight, "run-drops-*.why");

	assert_int_equal(held.from_ns, 46 * NS_PER_S);
	assert_true(held.to_ns > 51 * NS_PER_S);
	assert_int_equal(held.dropped, 8 * 49 + 51);
	assert_non_null(strstr(told, "100 packets were dropped on port 0"));
	clear_up(&flight);
}

TEST(drops_of_a_nic_a_socket_and_a_tx_queue_add_up)
{
	struct flight flight;
	struct record dropping[] = {
		{ RECORD_NIC, .nic = { .name = "eth0" } },
		{ RECORD_NIC_NAMES, .nic_names = { "eth0", .names = "link.rx_missed_errors\n" } },
		{ RECORD_NIC_COUNTS, .span_ns = TICK_NS,
		  .nic_counts = { "eth0", .values = { (uint64_t[]){ 100 }, 1 } } },
		{ RECORD_XSK, .xsk = { .inode = 1 } },
		{ RECORD_XSK_COUNTS, .span_ns = TICK_NS, .xsk_counts = { 1, .rx_ring_full = 20 } },
		{ RECORD_DPDK_TX, .span_ns = TICK_NS,
		  .dpdk_tx = { 1, .tid = 1, .calls = 1, .offered_packets = 3,
			       .abandoned_packets = 3 } },
	};

	take_off(&flight, (struct keep_options){ .duration_ns = NS_PER_S, .drops = 123 }, 100);
	fly(&flight, 4, 0);
	for (size_t i = 0; i < LENGTH(dropping); i++)
		put(&flight, dropping[i]);
	fly(&flight, 3, 0);
	land(&flight);
	assert_non_null(strstr(told, "because 123 packets were dropped, most on eth0"));
	clear_up(&flight);
}

TEST(a_storm_stays_in_its_share_and_leaves_room_for_a_signal)
{
	struct flight flight;

	take_off(&flight, (struct keep_options){ .duration_ns = 2 * NS_PER_S, .drops = 1 }, 1000);
	fly(&flight, 200, 1);

	const char *refusal = strstr(told, "nothing was saved");

	assert_non_null(refusal);

	/* It is told again only after a smaller save has fitted. */
	const char *again = strstr(refusal + 1, "nothing was saved");
	const char *fitted = strstr(refusal, "saved run-drops-");

	assert_true(!again || (fitted && fitted < again));
	raise(KEEPER_SIGNAL);
	fly(&flight, 40, 1);
	assert_in_range(count_files("run-drops-*"), 2, 15);
	check_whole(&flight, "run-signal-*");
	for (int i = 0; i < 100; i++) {
		raise(KEEPER_SIGNAL);
		fly(&flight, 1, 1);
	}
	remove_files("run-*");
	fly(&flight, 40, 1);
	land(&flight);
	assert_true(count_files("run-drops-*") > 0);
	clear_up(&flight);
}

TEST(never_replaces_a_file_that_has_taken_its_name)
{
	struct flight flight;
	struct output other;
	struct stat status;

	take_off(&flight, (struct keep_options){ .duration_ns = NS_PER_S }, 100);
	fly(&flight, 2, 0);
	assert_int_equal(output_create(&other, "run.why", &(struct error){ 0 }), 0);
	fly(&flight, 20, 0);
	land(&flight);
	assert_true(output_is_in_place(&other));
	assert_int_equal(stat("run.why.old", &status), 0);
	check_whole(&flight, "run-2.why");
	assert_non_null(strstr(told, "recording goes on in run-2.why"));
	output_free(&other);
	clear_up(&flight);
}

TEST(stops_sooner_than_pass_its_bound)
{
	struct flight flight;
	struct error err;

	take_off(&flight, (struct keep_options){ .duration_ns = NS_PER_S }, 50000);
	assert_true(try_flush(&flight, 0, &err) < 0);
	assert_non_null(strstr(err.message, "--keep-disk 400 kB is too small"));
	assert_true(writer_close(flight.scratch.writer, &err) < 0);
	weigh_folder(&flight);
	assert_in_range(flight.most_bytes, 1, DISK_BYTES / 4);
	stack_pool_free(&flight.scratch.pool);
	clear_up(&flight);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ends_with_exactly_the_last_seconds),
		cmocka_unit_test(keeps_less_and_says_so_when_the_disk_is_short),
		cmocka_unit_test(drops_save_what_came_before_once_they_pass_the_threshold),
		cmocka_unit_test(drops_of_a_nic_a_socket_and_a_tx_queue_add_up),
		cmocka_unit_test(a_storm_stays_in_its_share_and_leaves_room_for_a_signal),
		cmocka_unit_test(never_replaces_a_file_that_has_taken_its_name),
		cmocka_unit_test(stops_sooner_than_pass_its_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
