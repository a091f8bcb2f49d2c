#include "verdict/phases.h"

#include <pthread.h>
#include <stdatomic.h>

#include "verdict/rules.h"

/* A phase is judged as any range is, by its own phases too. This bounds the work. */
#define DEEPEST_PHASES 2
#define MOST_OF_A_PHASE 0.75

static void judge_phases(struct verdict *verdict, const struct report *report,
			 const struct report_origin *origin, int depth);

static struct finding copy_of(struct verdict *verdict, const struct finding *finding)
{
	return (struct finding){
		.id = say(verdict, "%s", finding->id),
		.severity = finding->severity,
		.confidence = finding->confidence,
		.limit = finding->limit,
		.summary = say(verdict, "%s", finding->summary),
		.advice = say(verdict, "%s", finding->advice),
	};
}

static bool names_a_limit(enum limit limit)
{
	return limit != LIMIT_NONE && limit != LIMIT_UNKNOWN;
}

/* Loss that is too brief to explain is still not "none". */
static bool is_hidden(const struct judged_phase *judged, enum limit of_run)
{
	enum limit limit = judged->verdict.limit;

	if (judged->phase.is_aside || limit == of_run || limit == LIMIT_NONE)
		return false;
	return limit != LIMIT_UNKNOWN || (judged->phase.is_harmed && of_run == LIMIT_NONE);
}

static uint64_t length_ns(const struct judged_phase *judged)
{
	return judged->phase.to_ns - judged->phase.from_ns;
}

static bool is_worse(const struct judged_phase *a, const struct judged_phase *b)
{
	int order = COMPARE(a->phase.is_harmed, b->phase.is_harmed)
			    ?: COMPARE(names_a_limit(a->verdict.limit),
				       names_a_limit(b->verdict.limit));

	return (order ?: COMPARE(length_ns(a), length_ns(b))) > 0;
}

static const char *say_range(struct verdict *verdict, const struct judged_phase *judged)
{
	return say(verdict, "%s to %s s", phase_time(judged->phase.from_ns).text,
		   phase_time(judged->phase.to_ns).text);
}

static const char *say_more(struct verdict *verdict, size_t count)
{
	if (count == 1)
		return "";
	return say(verdict, " It hides the limit of %zu more phase%s.", count - 1,
		   count == 2 ? "" : "s");
}

static void overrule(struct verdict *verdict, const struct judged_phase *worst, size_t count)
{
	struct finding *finding = finding_add(verdict, worst->verdict);
	struct finding **all = verdict->findings.items;

	finding->id = "limited-in-phase";
	finding->severity = worst->phase.is_harmed ? SEVERITY_CRITICAL : SEVERITY_WARNING;
	finding->summary =
		say(verdict, "From %s, which the run's average hides: %s%s",
		    say_range(verdict, worst), worst->verdict.summary, say_more(verdict, count));
	finding->advice = say(verdict, "%s 'whystall report --from %s --to %s' shows that phase.",
			      worst->verdict.advice, phase_time(worst->phase.from_ns).text,
			      phase_time(worst->phase.to_ns).text);
	finding_evidence(finding, "from", seconds(worst->phase.from_ns), "s");
	finding_evidence(finding, "to", seconds(worst->phase.to_ns), "s");
	finding_evidence(finding, "received", worst->figures.rx_pps, "pps");
	finding_evidence(finding, "lost", worst->figures.lost_pps, "pps");
	if (all[0]->limit == LIMIT_NONE)
		all[0]->summary = say(verdict, "On average: %s", all[0]->summary);
	memmove(all + 1, all, (verdict->findings.count - 1) * sizeof(struct finding *));
	verdict->decisive = all[0] = finding;
}

static void mention(struct verdict *verdict, const struct judged_phase *worst)
{
	struct finding *decisive = verdict->findings.items[0];

	decisive->summary = say(verdict, "%s From %s (%s) the limit is '%s'.", decisive->summary,
				say_range(verdict, worst), worst->phase.label,
				limit_name(worst->verdict.limit));
}

static void amend(struct verdict *verdict)
{
	enum limit of_run = verdict->decisive->limit;
	const struct judged_phase *worst = NULL;
	size_t count = 0;

	array_each(judged, &verdict->phases) {
		if (!is_hidden(judged, of_run))
			continue;
		count++;
		if (!worst || is_worse(judged, worst))
			worst = judged;
	}
	if (!worst)
		return;
	if (!names_a_limit(of_run) &&
	    (worst->phase.is_harmed || length_ns(worst) >= DECIDING_PHASE_NS))
		overrule(verdict, worst, count);
	else
		mention(verdict, worst);
}

static bool lacks_names(const struct finding *finding)
{
	return strstr(finding->summary, UNREAD_FUNCTION) ||
	       (finding->advice && strstr(finding->advice, UNREAD_FUNCTION));
}

/* The words of a phase's own phase are shown only if they overrule. */
static bool may_be_quoted(const struct verdict *above, const struct finding *finding, int depth)
{
	return !depth || (!names_a_limit(above->decisive->limit) && finding->limit != LIMIT_NONE);
}

/*
 * Most of the work on a summed range is telling functions apart, and they only add names to a
 * verdict. So that is left until one turns out to be wanted, as it mostly is for an overload.
 */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_PHASES deep */
static void judge(struct verdict *verdict, const struct phase *phase,
		  const struct report_origin *whole, int depth, enum sample_detail detail)
{
	struct selection selection = *whole->selection;
	struct report_origin origin = { whole->readers, whole->count, &selection };
	struct report report;
	struct verdict own;
	struct error err;
	bool wants_names = false;

	selection.with_buckets_if_summed = false;
	selection.detail = detail;
	selection.from_s = seconds(phase->from_ns);
	selection.to_s = seconds(phase->to_ns);
	if (report_build_from(&report, origin.readers, origin.count, &selection, &err) == 0) {
		verdict_reach(&own, &report);
		wants_names = detail == DETAIL_COUNTS && lacks_names(own.decisive) &&
			      may_be_quoted(verdict, own.decisive, depth);
		if (!wants_names) {
			judge_phases(&own, &report, &origin, depth + 1);
			*array_push(&verdict->phases) = (struct judged_phase){
				*phase,
				throughput_of(&report),
				copy_of(verdict, own.decisive),
			};
		}
		verdict_free(&own);
	}
	report_free(&report);
	if (wants_names)
		judge(verdict, phase, whole, depth, DETAIL_FUNCTIONS);
}

static enum sample_detail first_detail(const struct phase *phase, const struct report *report,
				       int depth)
{
	if (!report->run.is_summed)
		return DETAIL_STACKS;
	return phase->is_harmed && !depth ? DETAIL_FUNCTIONS : DETAIL_COUNTS;
}

/* A summed phase's edges are rough, so it often has a phase of its own that is most of it. */
static bool repeats_its_phase(const struct phase *phase, const struct report *report, int depth)
{
	return depth && report->run.is_summed &&
	       ratio(phase->to_ns - phase->from_ns, report->run.duration_ns) > MOST_OF_A_PHASE;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_PHASES deep */
static void judge_phases(struct verdict *verdict, const struct report *report,
			 const struct report_origin *origin, int depth)
{
	if (!report->phases || depth == DEEPEST_PHASES)
		return;
	array_each(phase, &report->phases->all)
		if (!repeats_its_phase(phase, report, depth))
			judge(verdict, phase, origin, depth, first_detail(phase, report, depth));
	amend(verdict);
}

void verdict_reach_by_phase(struct verdict *verdict, const struct report *report,
			    const struct report_origin *origin)
{
	verdict_reach(verdict, report);
	judge_phases(verdict, report, origin, 0);
}

struct early_phases {
	pthread_t thread;
	struct reader *reader;
	struct selection selection;
	struct verdict verdict; /* it has only phases */
	/* It works from the first phase, and the caller from the last. Both may judge one. */
	atomic_size_t begun, callers_first;
};

static void judge_nth(struct verdict *verdict, const struct report *report,
		      const struct report_origin *origin, size_t index)
{
	const struct phase *phase = &report->phases->all.items[index];

	judge(verdict, phase, origin, 0, first_detail(phase, report, 0));
}

static size_t phase_count(const struct report *report)
{
	return report->phases ? report->phases->all.count : 0;
}

static void *judge_early(void *context)
{
	struct early_phases *early = context;
	struct report_origin origin = { &early->reader, 1, &early->selection };
	struct report report;
	struct error err;

	if (report_build(&report, early->reader, &early->selection, &err) == 0)
		while (early->begun < phase_count(&report) && early->begun < early->callers_first)
			judge_nth(&early->verdict, &report, &origin, early->begun++);
	report_free(&report);
	reader_close(early->reader);
	return NULL;
}

struct early_phases *early_phases_begin(const struct reader *reader,
					const struct selection *selection)
{
	struct early_phases *early = alloc_zeroed(1, sizeof(*early));

	early->reader = reader_copy(reader);
	early->callers_first = SIZE_MAX;
	early->selection = *selection;
	early->selection.with_buckets_if_summed = false;
	early->selection.detail = DETAIL_NONE;
	if (early->reader && pthread_create(&early->thread, NULL, judge_early, early) == 0)
		return early;
	reader_close(early->reader);
	free(early);
	return NULL;
}

/* False if it has no such phase: the early ones were found from ticks alone. */
static bool copy_phase(struct verdict *verdict, const struct verdict *from,
		       const struct phase *phase)
{
	array_each(judged, &from->phases) {
		if (judged->phase.from_ns != phase->from_ns || judged->phase.to_ns != phase->to_ns)
			continue;
		*array_push(&verdict->phases) =
			(struct judged_phase){ *phase, judged->figures,
					       copy_of(verdict, &judged->verdict) };
		return true;
	}
	return false;
}

void verdict_reach_with_early(struct verdict *verdict, const struct report *report,
			      const struct report_origin *origin, struct early_phases *early)
{
	struct verdict late = { 0 };

	if (!early) {
		verdict_reach_by_phase(verdict, report, origin);
		return;
	}
	for (size_t i = phase_count(report); i > early->begun;) {
		early->callers_first = --i;
		judge_nth(&late, report, origin, i);
	}
	pthread_join(early->thread, NULL);
	verdict_reach(verdict, report);
	for (size_t i = 0; i < phase_count(report); i++) {
		const struct phase *phase = &report->phases->all.items[i];

		if (!copy_phase(verdict, &early->verdict, phase) &&
		    !copy_phase(verdict, &late, phase))
			judge_nth(verdict, report, origin, i);
	}
	amend(verdict);
	verdict_free(&late);
	verdict_free(&early->verdict);
	free(early);
}
