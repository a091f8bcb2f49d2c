#include "analyze/napi/xdp.h"

#include <linux/bpf.h>

#include "analyze/limits.h"

/* For each NIC. */
#define MAX_OUTCOMES 256
#define MAX_PROGRAMS 256
#define MAX_COUNT 0x1p62

static struct xdp_program *program_of(struct napi_nic *nic, uint64_t id)
{
	array_each(program, &nic->programs)
		if (program->about.id == id)
			return program;
	return NULL;
}

void xdp_add_program(struct report *report, struct napi_nic *nic,
		     const struct xdp_program_record *about)
{
	if (!program_of(nic, about->id) &&
	    report_has_room(report, nic->programs.count, MAX_PROGRAMS, "XDP programs",
			    "record for a time in which fewer are loaded"))
		array_push(&nic->programs)->about =
			(struct xdp_program_record){ nic->name, about->id,
						     arena_string(&report->strings, about->name),
						     about->mode };
}

static void add_runs(struct napi_nic *nic, const struct record *record)
{
	struct xdp_program *program = program_of(nic, record->xdp_count.code);

	if (!program)
		return;
	program->runs.sum += record->xdp_count.count;
	program->runs.span_ns += record_counted_ns(record);
	program->run_ns += record->xdp_count.run_ns;
}

static struct xdp_outcome *outcome_of(struct report *report, struct napi_nic *nic,
				      const struct xdp_count_record *count)
{
	array_each(outcome, &nic->outcomes)
		if (outcome->kind == count->kind && outcome->code == count->code)
			return outcome;
	if (!report_has_room(report, nic->outcomes.count, MAX_OUTCOMES, "XDP outcomes",
			     "check that the program returns only XDP's actions"))
		return NULL;

	struct xdp_outcome *outcome = array_push(&nic->outcomes);

	*outcome = (struct xdp_outcome){ .kind = count->kind, .code = count->code };
	return outcome;
}

void xdp_add_count(struct report *report, struct napi_nic *nic, const struct record *record)
{
	const struct xdp_count_record *count = &record->xdp_count;

	if (count->kind == XDP_COUNT_RUN)
		add_runs(nic, record);
	if (count->kind < XDP_COUNT_ACTION || count->kind > XDP_COUNT_CPUMAP_DROP)
		return;

	struct xdp_outcome *outcome = outcome_of(report, nic, count);
	if (!outcome)
		return;

	struct xdp_interval *interval = series_at(&outcome->series, &report->timeline, record);

	outcome->count += count->count;
	interval->count += count->count;
	period_add(&interval->period, record);
}

static void add_action(struct napi_nic *nic, const struct nic *counted, enum xdp_action action,
		       double (*packets)(const struct nic_flow *))
{
	if (!(packets(&counted->figures.per_s) > 0))
		return;

	struct xdp_outcome *outcome = array_push(&nic->outcomes);

	*outcome = (struct xdp_outcome){ .kind = XDP_COUNT_ACTION,
					 .code = action,
					 .count = fmin(packets(&counted->figures.total), MAX_COUNT),
					 .per_s = packets(&counted->figures.per_s) };
	array_each(figures, &counted->series)
		*array_push(&outcome->series) = (struct xdp_interval){
			.start_ns = figures->start_ns,
			.period.to_ns = (uint64_t)fmin(figures->seconds * 1e9, MAX_COUNT),
			.count = fmin(or_zero(packets(&figures->total)), MAX_COUNT),
		};
}

static double dropped(const struct nic_flow *flow)
{
	return flow->xdp_drops;
}

static double bounced(const struct nic_flow *flow)
{
	return flow->xdp_tx;
}

static double redirected(const struct nic_flow *flow)
{
	return flow->xdp_redirects;
}

static double passed(const struct nic_flow *flow)
{
	return flow->xdp_passes;
}

/* Generic XDP runs after the driver has counted, and some drivers give a failure no action. */
static bool passes_are_known(const struct napi_nic *nic, const struct nic *counted)
{
	array_each(program, &nic->programs)
		if (program->about.mode == XDP_MODE_NATIVE)
			return percent(xdp_failures_per_s(nic), passed(&counted->figures.per_s)) <
			       NIC_BALANCE_PCT;
	return false;
}

static int by_kind_then_count(const void *first, const void *second)
{
	const struct xdp_outcome *a = first;
	const struct xdp_outcome *b = second;

	return COMPARE(a->kind, b->kind) ?: COMPARE(b->count, a->count);
}

void xdp_finish(struct napi_nic *nic, const struct nic *counted)
{
	const struct napi_counts *counts = &nic->load.counts;

	array_each(outcome, &nic->outcomes)
		outcome->per_s = per_second(outcome->count, period_ns(counts->xdp_period)
								    ?: period_ns(counts->period));
	/* No tracepoint tells an action that went well, but many drivers count them. */
	if (counted && !counts->xdp_packets) {
		add_action(nic, counted, XDP_DROP, dropped);
		add_action(nic, counted, XDP_TX, bounced);
		add_action(nic, counted, XDP_REDIRECT, redirected);
		if (passes_are_known(nic, counted))
			add_action(nic, counted, XDP_PASS, passed);
	}
	array_sort(&nic->outcomes, by_kind_then_count);
}

double xdp_failures_per_s(const struct napi_nic *nic)
{
	double redirect_errors = 0;
	double redirect_exceptions = 0;
	double others = 0;

	array_each(outcome, &nic->outcomes) {
		if (outcome->kind == XDP_COUNT_REDIRECT_ERROR)
			redirect_errors += outcome->per_s;
		else if (outcome->kind == XDP_COUNT_EXCEPTION && outcome->code == XDP_REDIRECT)
			redirect_exceptions += outcome->per_s;
		else if (outcome->kind != XDP_COUNT_ACTION)
			others += outcome->per_s;
	}
	/* Many drivers raise an exception too when a redirect fails. */
	return fmax(redirect_errors, redirect_exceptions) + others;
}
