/* The report and verdict on a recording that a test has made. */
#pragma once

#include "recording.h"

#include "analyze/report.h"
#include "verdict/verdict.h"

struct judged {
	struct reader *reader;
	struct report report;
	struct verdict verdict;
};

static inline void judge_part(struct judged *judged, const struct scratch *finished,
			      struct selection selection)
{
	struct error err;

	judged->reader = scratch_read(finished);
	assert_int_equal(report_build(&judged->report, judged->reader, &selection, &err), 0);
	verdict_reach(&judged->verdict, &judged->report);
}

/* Finishes the recording, and uses it up. */
static inline void judge_all(struct judged *judged, struct scratch *scratch)
{
	scratch_finish(scratch);
	judge_part(judged, scratch, (struct selection){ 0 });
	close(scratch->fd);
}

static inline void judged_free(struct judged *judged)
{
	verdict_free(&judged->verdict);
	report_free(&judged->report);
	reader_close(judged->reader);
}
