#include "analyze/overhead.h"

#include <sys/param.h>

#include "analyze/napi/napi.h"
#include "analyze/sampled/events.h"

static double sampling_pct(const struct sampling *sampling)
{
	if (!sampling->event || !sampling->hz)
		return 0;

	double pct = percent((double)sampling->hz * sampling->sample_cost_ns, 1e9);

	/* More than all of a thread's time means that measuring the cost was itself disturbed. */
	return pct > 0 && pct < 100 ? pct : NAN;
}

static double probe_cost_ns(const struct report *report, uint64_t pid)
{
	array_each(probe, &report->probes)
		if (probe->pid == pid && probe->cost_ps)
			return probe->cost_ps / 1e3;
	return NAN;
}

/* Slowing a round of polls that found nothing takes no time from packets. */
static double poller_probe_pct(const struct report *report, const struct poller *poller)
{
	const struct poll_counts *counts = &poller->counts;
	uint64_t working_polls =
		MIN(counts->polls, (counts->polls - counts->empty_polls) * poller->queues.count);

	return percent(probe_cost_ns(report, poller->thread->pid) *
			       (working_polls + poller->tx_calls),
		       period_ns(counts->period));
}

/* Of the thread that spends most in hooks. */
static double hooks_pct(const struct report *report)
{
	struct table cost_by_thread = { 0 };
	double most_ns = 0;

	array_each(function, &report->calls.functions) {
		table_each(struct thread_calls, thread, &(*function)->threads) {
			double *ns = table_get(&cost_by_thread, &thread->tid, sizeof(thread->tid),
					       sizeof(*ns));

			*ns += thread->count * ((*function)->about.cost_ps
							? (*function)->about.cost_ps / 1e3
							: NAN);
			if (isnan(*ns) || *ns > most_ns)
				most_ns = *ns;
		}
	}
	table_free(&cost_by_thread);
	return most_ns == 0 ? 0 : percent(most_ns, report->run.duration_ns);
}

void overhead_estimate(struct report *report)
{
	struct overhead *overhead = &report->overhead;

	overhead->sampling_pct =
		sampling_pct(&report->sampling) + percent(event_samples_cost_ns_per_s(report), 1e9);
	array_each(poller, &report->dpdk.pollers) {
		double pct = poller_probe_pct(report, *poller);

		if (isnan(pct) || pct > overhead->probes_pct)
			overhead->probes_pct = pct;
	}
	overhead->probes_pct += hooks_pct(report);
	if (report->napi)
		overhead->probes_pct += report->napi->watch_pct;
	overhead->total_pct = overhead->sampling_pct + overhead->probes_pct;
}
