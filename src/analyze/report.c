#include "analyze/report.h"

#include <sched.h>
#include <sys/param.h>

#include "analyze/abilities.h"
#include "analyze/buckets/buckets.h"
#include "analyze/cpu/cpu.h"
#include "analyze/describe.h"
#include "analyze/gaps/gaps.h"
#include "analyze/io/io.h"
#include "analyze/load/pollers.h"
#include "analyze/memory/memory.h"
#include "analyze/napi/napi.h"
#include "analyze/nics.h"
#include "analyze/overhead.h"
#include "analyze/pci/pci.h"
#include "analyze/phases/phases.h"
#include "analyze/pipelines/pipelines.h"
#include "analyze/quotas.h"
#include "analyze/sampled/events.h"
#include "analyze/scaling/scaling.h"
#include "analyze/selection.h"
#include "analyze/setup.h"
#include "analyze/squeeze.h"
#include "analyze/topology.h"

#define LEAST_EXPECTED_SAMPLES 100

/* clang-format off */
static const struct analysis *const analyses[] = {
	&topology_analysis,
	&counters_analysis,
	&pipelines_analysis,
	&quotas_analysis,

	/* Samples of other events. */
	&event_profiles_analysis,

	/* Memory. */
	&memory_analysis,

	/* What can be measured. */
	&abilities_analysis,

	/* NICs. */
	&nics_analysis,
	&gaps_analysis,

	/* The kernel's packet path. */
	&napi_analysis,
	&squeeze_analysis,

	&cpu_analysis,
	/* PCI devices. */
	&pci_analysis,

	/* PCIe traffic. */
	&io_analysis,

	&phases_analysis,
	&scaling_analysis,
	&setup_analysis,

	/* Last, since it reads the others. */
	&buckets_analysis,
};
/* clang-format on */

static void give_to_analyses(void *report, const struct record *record)
{
	for (size_t i = 0; i < LENGTH(analyses); i++)
		if (analyses[i]->take)
			analyses[i]->take(report, record);
}

void report_unavailable(struct report *report, const char *what, const char *why,
			const char *remedy)
{
	struct arena *strings = &report->strings;

	array_each(entry, &report->unavailable)
		if (strcmp(entry->what, what) == 0 && strcmp(entry->why, why) == 0)
			return;
	*array_push(&report->unavailable) =
		(struct unavailable){ arena_string(strings, what), arena_string(strings, why),
				      arena_string(strings, remedy) };
}

const char *report_setting(const struct report *report, const char *name)
{
	const struct setting_record *setting = table_find(&report->settings, name, strlen(name));

	return setting ? setting->value : NULL;
}

static double kernel_tick_ns(const struct report *report)
{
	return ratio(1e9, strtod(report_setting(report, SETTING_TICK_HZ) ?: "0", NULL));
}

struct thread *report_selected_thread(struct report *report, uint64_t tid)
{
	struct thread *thread = threads_get(&report->threads, tid);

	return report->run.all_threads || thread->selected ? thread : NULL;
}

static void count_on_cpu(struct report *report, uint64_t cpu, uint64_t samples)
{
	if (cpu < CPU_SETSIZE)
		*array_slot(&report->sampling.samples_by_cpu, cpu) += samples;
}

static void add_sample(struct report *report, struct thread *thread,
		       const struct sample_record *sample)
{
	uint64_t amount = sample->period ?: 1;
	const struct function *function =
		profile_add(&report->profile, sample->stack, amount, sample->flags);

	threads_add_samples(&report->threads, thread, function,
			    (struct weight){ samples_in(amount, sample->flags), amount });
	count_on_cpu(report, sample->cpu, 1);
}

static void add_total(void *context, const struct stack_total *total)
{
	struct report *report = context;
	struct weight weight = { total->count, total->amount };
	struct thread *thread;

	if (report->buckets && report->run.is_summed)
		buckets_add_total(report, total);
	switch (total->kind) {
	case TOTAL_OF_STACK:
		profile_add_total(&report->profile, total->stack, weight, total->truncated);
		break;
	case TOTAL_OF_THREAD:
		report->sampling.all_samples += total->count;
		if (!(thread = report_selected_thread(report, total->who)))
			break;
		if (report->building.selection->detail != DETAIL_STACKS)
			profile_add_total(&report->profile, total->stack, weight, total->truncated);
		threads_add_samples(&report->threads, thread,
				    profile_function(&report->profile, total->stack->frame),
				    weight);
		break;
	case TOTAL_OF_CPU:
		count_on_cpu(report, total->who, total->count);
		break;
	case TOTAL_OF_WAITS:
		profile_add_total(&report->waits, total->stack, weight, total->truncated);
		if (total->who)
			threads_add_wait(threads_get(&report->threads, total->who), total->stack,
					 total->amount);
		else
			threads_add_pooled_wait(&report->threads, total->stack);
		break;
	default:
		event_profiles_add_total(report, total);
	}
}

static void add_event(void *context, const struct record *record)
{
	struct report *report = context;
	const struct timeline *timeline = &report->timeline;
	struct thread *thread;

	give_to_analyses(report, record);
	switch (record->type) {
	case RECORD_SAMPLE:
		report->sampling.all_samples++;
		if ((thread = report_selected_thread(report, record->sample.tid)))
			add_sample(report, thread, &record->sample);
		break;
	case RECORD_LOST:
		report->sampling.lost_samples += record->lost.in_kernel + record->lost.in_queue;
		break;
	case RECORD_WAIT:
		if ((thread = report_selected_thread(report, record->wait.tid))) {
			profile_add(&report->waits, record->wait.stack, record->span_ns,
				    record->wait.flags & SAMPLE_TRUNCATED);
			threads_add_wait(thread, record->wait.stack, record->span_ns);
		}
		break;
	case RECORD_SCHEDULING:
		if ((thread = report_selected_thread(report, record->scheduling.tid)))
			threads_add_time(thread, record, timeline);
		break;
	case RECORD_PROGRAM_TIME:
		report->ticked_ns += record_counted_ns(record);
		if (report->run.all_threads)
			report->program_running_ns += record->program_time.running_ns;
		break;
	case RECORD_DPDK_RX:
		if ((thread = report_selected_thread(report, record->dpdk_rx.tid))) {
			thread->pid = record->dpdk_rx.pid;
			dpdk_add_rx(&report->dpdk, thread, record, timeline);
		}
		break;
	case RECORD_DPDK_TX:
		if (report_selected_thread(report, record->dpdk_tx.tid))
			dpdk_add_tx(&report->dpdk, record, timeline);
		break;
	case RECORD_DPDK_PORT_STATS:
		dpdk_add_port_stats(&report->dpdk, record, timeline);
		break;
	case RECORD_CALLS:
		if (report_selected_thread(report, record->calls.tid))
			calls_add(&report->calls, record, timeline);
		break;
	case RECORD_SLOW_CALL:
		if (report_selected_thread(report, record->slow_call.tid))
			calls_add_slow(&report->calls, record);
		break;
	default:
		kernel_events_add(&report->calls.kernel, record);
	}
}

/* Samples come as totals as well. */
static void add_tallied_event(void *report, const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		give_to_analyses(report, record);
	else
		add_event(report, record);
}

static bool is_selected(void *report, uint64_t tid)
{
	return report_selected_thread(report, tid);
}

static void add_events(struct report *report, struct reader *reader, struct time_range range)
{
	struct summing summing = {
		.origin_ns = report->timeline.origin_ns,
		.interval_ns = report->timeline.interval_ns,
		.visit = report->run.is_summed ? add_event : add_tallied_event,
		.visit_total = add_total,
		.wants = report->run.all_threads ? NULL : is_selected,
		.detail = report->building.selection->detail,
		.context = report,
	};

	if (report->run.is_summed)
		reader_sum(reader, range, &summing);
	else if (reader_is_long(reader) && report->run.target_kind != TARGET_IMPORT)
		reader_tally(reader, range, &summing);
	else
		reader_events(reader, range, add_event, report);
}

static void total_program_time(struct report *report)
{
	uint64_t listed_ns = 0;

	array_each(thread, &report->threads.active)
		listed_ns += (*thread)->time.running_ns;
	report->program_running_ns = MAX(report->program_running_ns, listed_ns);
}

static double sampled_pct(const struct report *report)
{
	const struct sampling *sampling = &report->sampling;
	double expected = seconds(report->program_running_ns) * (double)sampling->hz;

	if (!report_is_of_program(report) || expected < LEAST_EXPECTED_SAMPLES)
		return NAN;
	return share_pct(report->profile.root.total.samples + sampling->lost_samples, expected);
}

static void note_missing_parts(struct report *report)
{
	size_t damaged = report->run.damaged_chunks;

	if (!report->run.ended && report->run.target_kind != TARGET_IMPORT)
		report_unavailable(report, "the end of the run",
				   "the recording is incomplete: it is still being made, or "
				   "whystall was killed, the disk filled or the file was cut",
				   "what was written before that is all here");
	if (damaged)
		report_unavailable(report, "part of the recording",
				   arena_printf(&report->strings, "%zu damaged chunk%s skipped",
						damaged, damaged == 1 ? " was" : "s were"),
				   "copy the file again from where it was made");
}

static void note_summing(struct report *report)
{
	static const char remedy[] =
		"choose a shorter range, or run 'whystall report' without --summed, "
		"which reads every event";

	if (!report->run.is_summed)
		return;
	report_unavailable(
		report, "detail within intervals",
		arena_printf(&report->strings,
			     "so long a range is summed by intervals of %s: totals are exact, but "
			     "phases and times at each utilisation go by whole intervals%s",
			     units_time(report->timeline.interval_ns).text,
			     report->gaps ? ", and samples are not placed in gaps" : ""),
		remedy);
	array_each(function, &report->calls.functions)
		if ((*function)->outliers.count == SUMMED_SLOW_CALLS)
			report_unavailable(report, "the shorter slow calls",
					   arena_printf(&report->strings,
							"all are counted, but only each function's "
							"%d longest are listed and explained",
							SUMMED_SLOW_CALLS),
					   remedy);
	if (report->gaps && report->gaps->found == SUMMED_GAPS)
		report_unavailable(
			report, "the shorter gaps",
			arena_printf(&report->strings,
				     "all count as stalls, but only the %d longest are "
				     "explained, so gaps may account for more of the drops",
				     SUMMED_GAPS),
			remedy);
}

static void note_uncounted_bytes(struct report *report)
{
	array_each(port, &report->dpdk.ports)
		if (!port_counts_bytes(&(*port)->counts))
			report_unavailable(report, "DPDK bytes",
					   arena_printf(&report->strings, "%s counts only packets",
							*(*port)->driver ? (*port)->driver
									 : "a port's driver"),
					   "multiply by the packet size");
}

int report_build(struct report *report, struct reader *reader, const struct selection *selection,
		 struct error *err)
{
	return report_build_from(report, &reader, 1, selection, err);
}

int report_build_from(struct report *report, struct reader *const *readers, size_t count,
		      const struct selection *selection, struct error *err)
{
	struct time_range range;

	*report = (struct report){ .building = { selection, err } };
	describe_run(report, readers, count);
	for (size_t i = 0; i < count; i++)
		reader_descriptions(readers[i], give_to_analyses, report);

	int rc = selection_apply(report, selection, readers[0], &range, err);
	if (rc < 0)
		return rc;
	report->range = range;
	report->calls.kernel.from_ns = range.from_ns;
	if (selection->with_buckets || (selection->with_buckets_if_summed && report->run.is_summed))
		buckets_begin(report);
	for (size_t i = 0; i < count; i++)
		add_events(report, readers[i], range);
	profile_finish(&report->profile);
	profile_finish(&report->waits);
	threads_finish(&report->threads);
	total_program_time(report);
	report->sampling.covered_pct = sampled_pct(report);
	dpdk_finish(&report->dpdk, &report->timeline, report->run.all_threads);
	pollers_find_headroom(report);
	report->calls.kernel.virtual_machine = report->machine.virtual_machine;
	calls_finish(&report->calls, &report->timeline, report->run.duration_ns,
		     kernel_tick_ns(report));
	for (size_t i = 0; i < LENGTH(analyses); i++)
		if (analyses[i]->finish)
			analyses[i]->finish(report);
	overhead_estimate(report);
	report->run.damaged_chunks = reader_damage(readers[0]);
	note_missing_parts(report);
	note_summing(report);
	note_uncounted_bytes(report);
	return report->building.rc;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < LENGTH(analyses); i++)
		analyses[i]->free(report);
	array_free(&report->unavailable);
	array_free(&report->probes);
	array_free(&report->sampling.samples_by_cpu);
	threads_free(&report->threads);
	profile_free(&report->profile);
	profile_free(&report->waits);
	dpdk_free(&report->dpdk);
	calls_free(&report->calls);
	table_free(&report->settings);
	table_free(&report->processes);
	arena_free(&report->strings);
}
