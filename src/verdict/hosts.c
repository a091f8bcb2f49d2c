#include "verdict/hosts.h"

#include <errno.h>
#include <sys/param.h>

#include "analyze/hosts.h"
#include "verdict/phases.h"

static void free_host(struct judged_host *host)
{
	verdict_free(&host->verdict);
	report_free(&host->report);
	reader_close(host->reader);
	*host = (struct judged_host){ 0 };
}

static int judge(struct judged_host *host, const struct reader *recording, size_t number,
		 const struct selection *selection, struct error *err)
{
	int rc = reader_open_host(&host->reader, recording, number, err);

	host->selection = *selection;
	if (rc == 0 && !(selection->host ? host_is_named(host->reader, selection->host) : !number))
		host->selection.threads.count = 0;
	rc = rc ?: report_build(&host->report, host->reader, &host->selection, err);
	if (rc == 0)
		verdict_reach_by_phase(
			&host->verdict, &host->report,
			&(struct report_origin){ &host->reader, 1, &host->selection });
	else
		free_host(host);
	return rc;
}

static struct throughput measure_step(const struct hosts *hosts, struct reader *reader, size_t step)
{
	struct throughput figures = { NAN, NAN, NAN, NAN, NAN, NAN };
	struct selection selection = { .from_s = seconds(hosts_step_start(hosts, step)),
				       .to_s = seconds(hosts_step_start(hosts, step + 1)) };
	struct report report;
	struct error ignored;

	if (report_build(&report, reader, &selection, &ignored) == 0 &&
	    report.run.duration_ns >= report.run.tick_ns / 2)
		figures = throughput_of(&report);
	report_free(&report);
	return figures;
}

static void find_span(struct hosts *hosts)
{
	hosts->from_ns = UINT64_MAX;
	array_each(host, hosts) {
		const struct run *run = &host->report.run;

		hosts->from_ns = MIN(hosts->from_ns, run->from_ns);
		hosts->to_ns = MAX(hosts->to_ns, run->from_ns + run->duration_ns);
	}
}

void hosts_measure_steps(struct hosts *hosts)
{
	uint64_t span_ns = hosts->to_ns - hosts->from_ns;

	/* A timeline has ten times as many. A short last step joins the one before. */
	hosts->step_ns = timeline_for(0, span_ns * HOSTS_MOST_STEPS, 0).interval_ns;
	hosts->steps =
		MIN(MAX((span_ns + hosts->step_ns / 2) / hosts->step_ns, 1), HOSTS_MOST_STEPS);
	array_each(host, hosts)
		for (size_t step = 0; step < hosts->steps; step++)
			host->steps[step] = measure_step(hosts, host->reader, step);
}

int hosts_judge(struct hosts *hosts, const struct reader *recording,
		const struct selection *selection, struct error *err)
{
	size_t count = reader_host_count(recording) ?: 1;
	int rc = 0;

	*hosts = (struct hosts){ .items = alloc_zeroed(count, sizeof(*hosts->items)) };
	for (size_t number = 0; number < count; number++) {
		rc = judge(&hosts->items[hosts->count], recording, number, selection, err);
		if (rc < 0 && rc != -ERANGE)
			return rc;
		hosts->count += rc == 0;
	}
	if (!hosts->count)
		return rc;
	find_span(hosts);
	return 0;
}

void hosts_free(struct hosts *hosts)
{
	array_each(host, hosts)
		free_host(host);
	free(hosts->items);
}
