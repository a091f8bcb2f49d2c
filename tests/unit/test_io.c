/* Finding a NIC's counter by its load. */
#include "recording.h"

#include "analyze/io/io.h"
#include "analyze/report.h"

#define TICKS 10
#define TICK_NS (100 * NS_PER_MS)
#define FRAME_BYTES 1000
#define ADDRESS "0000:31:00.0"

static void put_at(struct scratch *scratch, int tick, struct record record)
{
	record.time_ns = START_NS + tick * TICK_NS;
	record.span_ns = tick ? TICK_NS : 0;
	writer_put(scratch->writer, &record);
}

static void put_written(struct scratch *scratch, int tick, const char *meter, uint64_t bytes)
{
	uint64_t known = 1 << IO_WRITE_BYTES | 1 << IO_READ_BYTES;

	put_at(scratch, 0,
	       (struct record){ .type = RECORD_IO_METER,
				.io_meter = { .name = meter, .kind = IO_METER_PORT } });
	put_at(scratch, tick,
	       (struct record){ .type = RECORD_IO_COUNTS,
				.io_counts = { meter, known, TICK_NS, TICK_NS, { &bytes, 1 } } });
}

static void describe_nic(struct scratch *scratch)
{
	put_at(scratch, 0,
	       (struct record){
		       .type = RECORD_NIC,
		       .nic = { .name = "eth0", .driver = "mlx5_core", .pci_address = ADDRESS } });
	put_at(scratch, 0,
	       (struct record){
		       .type = RECORD_NIC_NAMES,
		       .nic_names = { .nic = "eth0",
				      .names = "rx_packets_phy\nrx_bytes_phy\nrx_packets" } });
	put_at(scratch, 0,
	       (struct record){ .type = RECORD_IO_DEVICE,
				.io_device = { .address = ADDRESS, .reach = IO_REACH_BY_LOAD } });
}

static void test_of_two_equal_means_the_one_that_follows_wins(void **state __attribute__((unused)))
{
	struct scratch scratch = scratch_begin(TARGET_SYSTEM);
	struct report report;
	struct error err;

	describe_nic(&scratch);
	for (int tick = 1; tick <= TICKS; tick++) {
		uint64_t packets = tick % 2 ? 100000 : 300000;
		uint64_t values[] = { packets, packets * FRAME_BYTES, packets };

		put_at(&scratch, tick,
		       (struct record){ .type = RECORD_NIC_COUNTS,
					.nic_counts = { .nic = "eth0", .values = { values, 3 } } });
		put_written(&scratch, tick, "steady", UINT64_C(200000) * FRAME_BYTES);
		put_written(&scratch, tick, "follows", packets * FRAME_BYTES);
	}
	scratch_finish(&scratch);

	struct reader *reader = scratch_read(&scratch);

	assert_int_equal(report_build(&report, reader, &(struct selection){ 0 }, &err), 0);
	assert_int_equal(report.io->devices.count, 2);
	array_each(device, &report.io->devices) {
		bool follows = strcmp(device->place, "follows") == 0;

		assert_string_equal(device->label, follows ? "eth0" : "steady");
		assert_int_equal(device->is_inferred, follows);
	}
	report_free(&report);
	reader_close(reader);
	close(scratch.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_of_two_equal_means_the_one_that_follows_wins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
