/* The made-up forwarder's recording, and reports of it. */
#pragma once

#include "recording.h"

#include "forwarder.h"
#include "present/json.h"

static inline struct scratch record(struct forwarder_plan plan)
{
	struct scratch scratch = { .fd = memfd_create("test", 0) };
	struct error err;

	assert_int_equal(writer_open(&scratch.writer, dup(scratch.fd), &err), 0);
	assert_int_equal(forwarder_write(scratch.writer, plan, &err), 0);
	scratch_finish(&scratch);
	return scratch;
}

static inline json_t *figures(const struct scratch *scratch, struct selection selection,
			      enum summing_choice summing)
{
	struct reader *reader = scratch_read(scratch);
	struct report report;
	struct verdict verdict;
	struct error err;

	selection.summing = summing;
	assert_int_equal(report_build(&report, reader, &selection, &err), 0);
	verdict_reach(&verdict, &report);

	json_t *root = json_report(&report, &verdict);
	verdict_free(&verdict);
	report_free(&report);
	reader_close(reader);
	return root;
}
