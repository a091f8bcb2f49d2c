#include <ctype.h>

#include "analyze/sampled/annotate.h"
#include "fuzz.h"
#include "present/export/export.h"
#include "present/flame.h"
#include "present/folded.h"
#include "present/json.h"
#include "present/page/page.h"
#include "present/sampled/text_annotation.h"
#include "present/text.h"

/* No name may act on a terminal. */
static void expect_only_text(const char *text)
{
	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		bool is_c1_control = at[0] == 0xc2 && at[1] < 0xa0;

		EXPECT((!iscntrl(*at) || *at == '\n') && !is_c1_control);
	}
}

static void write_series(FILE *out, const struct report_origin *origin, const struct report *report,
			 const struct verdict *verdict)
{
	struct selection selection = *origin->selection;
	struct report bucketed;
	struct export export = { &bucketed, .origin = { origin->readers, 1, &selection } };
	struct page_data page;
	struct error err;

	selection.with_buckets = true;
	if (report_build(&bucketed, *origin->readers, &selection, &err) == 0) {
		page_data_build(&page, report, verdict, &bucketed);
		page_data_free(&page);
		if (columns_choose(&export.columns, &bucketed, NULL, 0, &err) == 0) {
			chrome_write(out, &export);
			csv_table_write(out, &export);
		}
	}
	array_free(&export.columns);
	report_free(&bucketed);
}

static void write_stacks(FILE *out, const struct report_origin *origin, struct report *report)
{
	struct export export = { report, .origin = *origin };
	const struct profile *profile = &report->profile;
	struct error err;

	if (!report->sampling.event)
		return;
	folded_write(out, report);
	flame_write(out, report);
	pprof_write(out, &export);
	speedscope_write(out, &export);
	if (profile->functions.count &&
	    report_annotate(report, profile->functions.items[0]->name, &err) == 0)
		text_annotation_write(out, report);
}

void report_on(struct reader *reader, const struct selection *selection, bool in_every_way)
{
	struct report_origin origin = { &reader, 1, selection };
	struct report report;
	struct verdict verdict;
	struct error err;

	if (report_build(&report, reader, selection, &err) == 0) {
		char *text;
		size_t size;
		FILE *out = alloc_check(open_memstream(&text, &size));

		verdict_reach_by_phase(&verdict, &report, &origin);
		text_report_write(out, &report, &verdict, DETAIL_FULL);
		fflush(out);
		expect_only_text(text);
		json_report_write(out, &report, &verdict);
		if (in_every_way) {
			text_report_write(out, &report, &verdict, DETAIL_SUMMARY);
			write_series(out, &origin, &report, &verdict);
			write_stacks(out, &origin, &report);
		}
		verdict_free(&verdict);
		fclose(out);
		free(text);
	}
	report_free(&report);
}
