#include "analyze/describe.h"

#include <sys/param.h>

#include "base/hash.h"

struct descriptions {
	struct report *report;
	struct table unavailable, probes; /* the latest under each key */
	uint64_t kept_from_ns, end_ns;
	uint64_t collector_cpu_ns;
};

static const char *keep(struct report *report, const char *text)
{
	return arena_string(&report->strings, text);
}

static void *latest(struct table *table, const char *what, uint64_t pid, size_t size)
{
	uint64_t key[] = { hash_bytes(what, strlen(what)), pid };

	return table_get(table, key, sizeof(key), size);
}

static void take_machine(struct report *report, const struct machine_record *machine)
{
	report->machine = (struct machine_record){
		.hostname = keep(report, machine->hostname),
		.kernel = keep(report, machine->kernel),
		.architecture = keep(report, machine->architecture),
		.cpu_model = keep(report, machine->cpu_model),
		.online_cpus = keep(report, machine->online_cpus),
		.virtual_machine = machine->virtual_machine,
	};
}

static void take_run(struct report *report, const struct record *record)
{
	report->timeline.origin_ns = record->time_ns;
	report->run.command = keep(report, record->run.command);
	report->run.version = keep(report, record->run.version);
	report->run.target_kind = record->run.target_kind;
	report->run.ended |= record->run.target_kind == TARGET_IMPORT;
	report->run.pid = record->run.pid;
	report->run.tick_ns = record->run.tick_ns;
	report->run.unix_time_ns = record->run.unix_time_ns;
}

static void take_excerpt(struct descriptions *seen, const struct record *record)
{
	struct report *report = seen->report;
	const struct excerpt_record *excerpt = &record->excerpt;

	seen->kept_from_ns = MAX(seen->kept_from_ns, record->time_ns);
	if (*excerpt->trigger)
		report->run.saved = (struct excerpt_record){ keep(report, excerpt->trigger),
							     keep(report, excerpt->detail),
							     excerpt->trigger_ns };
}

static void take_unavailable(struct descriptions *seen, const struct unavailable_record *record)
{
	struct report *report = seen->report;
	struct unavailable *entry =
		latest(&seen->unavailable, record->what, record->pid, sizeof(*entry));

	*entry = (struct unavailable){ keep(report, record->what), keep(report, record->why),
				       keep(report, record->remedy) };
}

static void take_probe(struct descriptions *seen, const struct probe_record *record)
{
	struct probe_record *probe =
		latest(&seen->probes, record->what, record->pid, sizeof(*probe));

	*probe = *record;
	probe->what = keep(seen->report, record->what);
}

static void take_thread(struct report *report, const struct thread_record *record)
{
	struct thread *thread = threads_get(&report->threads, record->tid);

	thread->pid = record->pid;
	if (*record->name && strcmp(thread->name, record->name) != 0)
		thread->name = keep(report, record->name);
}

static void take_sampling(struct report *report, const struct sampling_record *record)
{
	report->sampling.event = keep(report, record->event);
	report->sampling.hz = record->hz;
	report->sampling.sample_cost_ns = record->sample_cost_ns;
	report->sampling.includes_kernel = record->includes_kernel;
}

static void take_dpdk_program(struct report *report, const struct dpdk_program_record *record)
{
	struct dpdk_program *program = table_get(&report->dpdk.programs, &record->pid,
						 sizeof(record->pid), sizeof(*program));

	*program = (struct dpdk_program){
		record->pid,  keep(report, record->version), keep(report, record->layout),
		record->role, record->primary_pid,	     keep(report, record->file_prefix)
	};
}

static void take_process(struct report *report, const struct process_record *record)
{
	struct process_record *process =
		table_get(&report->processes, &record->pid, sizeof(record->pid), sizeof(*process));

	*process = *record;
	process->command = keep(report, record->command);
	process->container = keep(report, record->container);
}

static void take_dpdk_port(struct report *report, const struct dpdk_port_record *record)
{
	struct port *port = dpdk_port(&report->dpdk, record->pid, record->port);

	port->name = keep(report, record->name);
	port->driver = keep(report, record->driver);
}

static void take_setting(struct report *report, const struct setting_record *record)
{
	struct setting_record *setting =
		table_get(&report->settings, record->name, strlen(record->name), sizeof(*setting));

	*setting =
		(struct setting_record){ keep(report, record->name), keep(report, record->value) };
}

static void take_description(void *context, const struct record *record)
{
	struct descriptions *seen = context;
	struct report *report = seen->report;

	switch (record->type) {
	case RECORD_MACHINE:
		take_machine(report, &record->machine);
		break;
	case RECORD_RUN:
		take_run(report, record);
		break;
	case RECORD_END:
		report->run.ended = record->end.reason != END_INPUT_CUT;
		if (!report->run.ended)
			break;
		report->run.exit_status = record->end.exit_status;
		report->run.program_exited = record->end.reason == END_TARGET_EXITED &&
					     report->run.target_kind == TARGET_COMMAND;
		report->run.went_on = record->end.reason == END_SAVED;
		seen->end_ns = record->time_ns;
		seen->collector_cpu_ns = record->end.collector_cpu_ns;
		break;
	case RECORD_EXCERPT:
		take_excerpt(seen, record);
		break;
	case RECORD_HOST:
		report->run.host = record->host_place;
		report->run.host.name = keep(report, record->host_place.name);
		break;
	case RECORD_UNAVAILABLE:
		take_unavailable(seen, &record->unavailable);
		break;
	case RECORD_PROBE:
		if (strcmp(record->probe.what, PROBE_WATCHPOINTS) == 0)
			report->set_watchpoints = true;
		else
			take_probe(seen, &record->probe);
		break;
	case RECORD_THREAD:
		take_thread(report, &record->thread);
		break;
	case RECORD_SAMPLING:
		take_sampling(report, &record->sampling);
		break;
	case RECORD_DPDK_PROGRAM:
		take_dpdk_program(report, &record->dpdk_program);
		break;
	case RECORD_PROCESS:
		take_process(report, &record->process);
		break;
	case RECORD_DPDK_PORT:
		take_dpdk_port(report, &record->dpdk_port);
		break;
	case RECORD_SETTING:
		take_setting(report, &record->setting);
		break;
	case RECORD_TIMED_FUNCTION:
		calls_describe(&report->calls, &record->timed_function);
		break;
	default:
		break;
	}
}

/* Other tools' files have a tick of their own, which their first reading shows. */
static void take_first_span(void *context, const struct record *record)
{
	struct run *run = context;

	run->tick_ns = run->tick_ns ?: record->span_ns;
}

/* By whole ticks, so that intervals still hold whole readings. Several hosts share no tick. */
static void skip_what_was_not_kept(struct report *report, uint64_t kept_from_ns)
{
	struct run *run = &report->run;
	uint64_t lacking_ns = kept_from_ns - MIN(kept_from_ns, report->timeline.origin_ns);

	run->skipped_ns =
		MIN(roundup(lacking_ns, run->tick_ns && !run->host.name ? run->tick_ns : 1),
		    run->recorded_ns);
	run->recorded_ns -= run->skipped_ns;
	run->host.late_ns -= MIN(run->host.late_ns, run->skipped_ns);
	run->program_exited &= !run->skipped_ns;
	if (run->unix_time_ns)
		run->unix_time_ns += run->skipped_ns;
	report->timeline.origin_ns += run->skipped_ns;
}

static void join_timeline(struct report *report)
{
	struct run *run = &report->run;

	run->host.late_ns = MIN(run->host.late_ns, report->timeline.origin_ns);
	report->timeline.origin_ns -= run->host.late_ns;
	run->recorded_ns += run->host.late_ns;
	run->unix_time_ns -= MIN(run->host.late_ns, run->unix_time_ns);
}

void describe_run(struct report *report, struct reader *const *readers, size_t count)
{
	struct time_range extent = reader_extent(readers[0]);
	struct descriptions seen = { .report = report, .end_ns = extent.to_ns };

	/* These stand if the run's own record was lost. */
	report->timeline.origin_ns = extent.from_ns;
	report->run.command = report->run.version = "";
	for (size_t i = 0; i < count; i++)
		reader_descriptions(readers[i], take_description, &seen);

	if (report->run.target_kind == TARGET_IMPORT)
		reader_events(readers[0], (struct time_range){ 0, UINT64_MAX }, take_first_span,
			      &report->run);
	report->run.recorded_ns = seen.end_ns - MIN(report->timeline.origin_ns, seen.end_ns);
	report->overhead.collector_cpu_pct =
		seen.collector_cpu_ns ? percent(seen.collector_cpu_ns, report->run.recorded_ns)
				      : NAN;
	join_timeline(report);
	skip_what_was_not_kept(report, seen.kept_from_ns);
	table_each(struct unavailable, entry, &seen.unavailable)
		if (*entry->why)
			report_unavailable(report, entry->what, entry->why, entry->remedy);
	table_each(struct probe_record, probe, &seen.probes)
		*array_push(&report->probes) = *probe;
	table_free(&seen.unavailable);
	table_free(&seen.probes);
}
