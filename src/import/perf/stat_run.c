#include "import/perf/stat_run.h"

#include <errno.h>
#include <math.h>

/* A block of top-down shares, such as follows "TopdownL1 (cpu_core)". */
struct block {
	const char *core_type; /* empty unless the CPU is hybrid; NULL outside a block */
	struct when_where where;
	double coverage_pct;
	struct table nodes; /* those seen so far */
};

struct reading {
	struct document *document;
	stat_run_list *runs;
	struct stat_run *run; /* NULL between runs */
	struct stat_run next; /* what has been seen of the one to come */
	struct block block;
	struct table cgroups; /* by event: the first that it was counted for */
};

static const char *title_of(struct arena *arena, const char *text)
{
	const char *open = strchr(text, '\''), *close = strrchr(text, '\'');

	return open != close ? arena_printf(arena, "%.*s", (int)(close - open - 1), open + 1) : "";
}

static bool names_cpus(const char *text)
{
	return strncmp(text, "system wide", strlen("system wide")) == 0 ||
	       strncmp(text, "CPU(s)", strlen("CPU(s)")) == 0;
}

static bool first_number(struct document *document, const struct line *line, double *value)
{
	return number_printed(field_at(fields_of_words(&document->memory, line->text), 0), value) &&
	       *value >= 0;
}

static void take_elapsed(struct reading *reading, const struct line *line)
{
	double elapsed_s;

	if (reading->run && first_number(reading->document, line, &elapsed_s))
		reading->run->elapsed_s = elapsed_s;
	reading->run = NULL;
}

static void take_heading(struct reading *reading, const struct line *line)
{
	const char *title = strstr(line->text, STAT_TITLE),
		   *command = strstr(line->text, "perf stat ");

	if (title) {
		reading->next.title = title_of(&reading->document->memory, title);
		reading->next.of_cpus = names_cpus(reading->next.title);
		reading->run = NULL;
	} else if (command) {
		reading->next.of_cpus = strstr(command, " -a") || strstr(command, " -C");
		reading->next.from_start = true;
		reading->run = NULL;
	} else if (strstr(line->text, "seconds time elapsed")) {
		take_elapsed(reading, line);
	} else if (!reading->run && (strstr(line->text, "# started on") ||
				     strstr(line->text, "counts unit events"))) {
		reading->next.from_start = true;
	}
}

static struct stat_count *last_count(const struct stat_run *run)
{
	return run ? &run->counts.items[run->counts.count - 1] : NULL;
}

static void take_count(struct reading *reading, const struct stat_line *line)
{
	const struct stat_count *last = last_count(reading->run);

	/* The clock starts again with each run; --summary's totals come without it. */
	if (last && isnan(line->where.time_s) && !isnan(last->line.where.time_s))
		return;
	if (!last || line->where.time_s < last->line.where.time_s ||
	    isnan(line->where.time_s) != isnan(last->line.where.time_s)) {
		reading->run = array_push(reading->runs);
		*reading->run = reading->next;
		reading->next = (struct stat_run){ .document = reading->document, .title = "" };
	}

	struct stat_run *run = reading->run;
	size_t order = run->counts.count;
	/* perf counts cpu-clock in place of task-clock when it watches CPUs. */
	run->of_cpus |= line->where.place.kind > PLACE_THREAD ||
			(!*run->title && strcmp(line->event, "cpu-clock") == 0);
	*array_push(&run->counts) = (struct stat_count){
		.line = *line,
		.event = line->state == COUNT_HIDDEN
				 ? (struct stat_event){ .name = line->event, .pmu = STAT_PRINTED }
				 : stat_event_parse(&reading->document->memory, line->event,
						    line->instance),
		.order = order,
	};
}

/* The lines after a run's elapsed time, under the names that perf has for them as events. */
static void take_cpu_time(struct reading *reading, const struct line *line, const char *event)
{
	struct stat_line time = { .source = line,
				  .where.time_s = NAN,
				  .event = event,
				  .instance = "",
				  .unit = "",
				  .coverage_pct = NAN };
	struct stat_run *run =
		reading->runs->count ? &reading->runs->items[reading->runs->count - 1] : NULL;

	if (!run || run->document != reading->document ||
	    !isnan(last_count(run)->line.where.time_s) || run->of_cpus ||
	    !first_number(reading->document, line, &time.count))
		return;
	time.count *= 1e9;
	reading->run = run;
	take_count(reading, &time);
	reading->run = NULL;
}

static void take_remark(struct stat_count *count, const struct stat_line *remark)
{
	if (!count)
		return;
	count->leads_group |= remark->has_share;
	if (!isnan(remark->coverage_pct))
		count->line.coverage_pct = remark->coverage_pct;
}

static void open_block(struct reading *reading, const struct stat_line *remark)
{
	const char *type = strstr(remark->heading, "(cpu_");

	table_free(&reading->block.nodes);
	reading->block = (struct block){
		.core_type = type ? arena_printf(&reading->document->memory, "%.*s",
						 (int)strcspn(type + 1, ")"), type + 1)
				  : "",
		.where = remark->where,
		.coverage_pct = NAN,
	};
}

/* Some versions leave out the small cores' heading, and just give the same nodes again. */
static void take_share(struct reading *reading, const struct stat_line *remark)
{
	struct block *block = &reading->block;
	struct stat_line share = *remark;

	if (!isnan(remark->where.time_s))
		block->where.time_s = remark->where.time_s;
	if (remark->where.place.kind == PLACE_ALL && !remark->where.label)
		share.where = block->where;

	const char *key = arena_printf(&reading->document->memory, "%s %f %ju %s", remark->node,
				       share.where.time_s, (uintmax_t)share.where.place.id,
				       share.where.label ?: "");
	bool *is_seen = table_get(&block->nodes, key, strlen(key), sizeof(*is_seen));

	if (*is_seen && strcmp(block->core_type, "cpu_core") == 0)
		block->core_type = "cpu_atom";
	*is_seen = true;
	share.state = COUNT_HIDDEN;
	share.event = remark->node;
	share.instance = block->core_type;
	share.coverage_pct = block->coverage_pct;
	take_count(reading, &share);
}

/* Plain output gives the coverage after a group's last share; -x and -j give it before the first.
 */
static void take_block_line(struct reading *reading, const struct stat_line *remark, bool is_plain)
{
	if (remark->heading)
		open_block(reading, remark);
	if (!is_plain && !isnan(remark->coverage_pct))
		reading->block.coverage_pct = remark->coverage_pct;
	if (remark->node)
		take_share(reading, remark);
	if (!reading->run || isnan(remark->coverage_pct) || !is_plain)
		return;
	for (size_t i = reading->run->counts.count; i--;) {
		struct stat_line *share = &reading->run->counts.items[i].line;

		if (share->state != COUNT_HIDDEN || !isnan(share->coverage_pct) ||
		    strcmp(share->instance, reading->block.core_type) != 0)
			break;
		share->coverage_pct = remark->coverage_pct;
	}
}

/* One cgroup may hold another, so their counts cannot be added. */
static int check_cgroup(struct reading *reading, const struct line *line,
			const struct stat_line *count, struct error *err)
{
	if (!count->cgroup || !*count->cgroup)
		return 0;

	const char **first =
		table_get(&reading->cgroups, count->event, strlen(count->event), sizeof(*first));

	*first = *first ?: count->cgroup;
	if (strcmp(*first, count->cgroup) == 0)
		return 0;
	document_error(reading->document, line, err, "%s is counted for two cgroups, %s and %s",
		       count->event, *first, count->cgroup);
	error_remedy(err, "give the lines of one cgroup at a time");
	return -EINVAL;
}

static int take_line(struct reading *reading, const struct line *line, struct error *err)
{
	struct stat_line parsed;
	enum stat_line_kind kind = stat_line_parse(&parsed, &reading->document->memory, line);

	if (parsed.doubt)
		document_doubt(reading->document, line, parsed.doubt);
	if (kind == STAT_BAD_COUNT && !*parsed.event) {
		document_error(reading->document, line, err,
			       "this line of perf stat is not valid JSON");
		error_remedy(err, "give the lines as perf stat -j printed them");
		return -EINVAL;
	}
	if (kind == STAT_BAD_COUNT) {
		document_error(reading->document, line, err,
			       "the count of %s, '%s', is not a number", parsed.event,
			       parsed.count_text);
		error_remedy(err, "give the lines as perf stat printed them");
		return -EINVAL;
	}
	if (kind == STAT_COUNT) {
		reading->block.core_type = NULL;
		take_count(reading, &parsed);
		return check_cgroup(reading, line, &parsed, err);
	}
	if (kind == STAT_REMARK && (parsed.heading || reading->block.core_type))
		take_block_line(reading, &parsed, strchr(line->text, '#'));
	else if (kind == STAT_REMARK)
		take_remark(last_count(reading->run), &parsed);
	else if (strstr(line->text, " seconds user"))
		take_cpu_time(reading, line, "user_time");
	else if (strstr(line->text, " seconds sys"))
		take_cpu_time(reading, line, "system_time");
	else
		take_heading(reading, line);
	return 0;
}

int stat_runs_read(stat_run_list *runs, struct document *document, struct error *err)
{
	struct reading reading = { document, runs, .next = { .document = document, .title = "" } };
	int rc = 0;

	array_each(line, &document->lines)
		rc = rc ?: take_line(&reading, line, err);
	table_free(&reading.block.nodes);
	table_free(&reading.cgroups);
	return rc;
}

void stat_runs_free(stat_run_list *runs)
{
	array_each(run, runs)
		array_free(&run->counts);
	array_free(runs);
}
