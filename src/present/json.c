#include "present/json.h"

#include "present/json_parts.h"

#define SCHEMA 1

static const char *target_name(enum target_kind kind)
{
	static const char *const names[] = {
		[TARGET_COMMAND] = "command", [TARGET_PROCESS] = "process", [TARGET_CPUS] = "cpus",
		[TARGET_SYSTEM] = "system",   [TARGET_IMPORT] = "import",
	};

	return (size_t)kind < LENGTH(names) ? names[kind] : NULL;
}

static void put_run(json_t *root, const struct report *report)
{
	const struct run *run = &report->run;
	json_t *object = put_object(root, "run");

	put_text(object, "command", run->command);
	put_figure(object, "duration_s", seconds(run->duration_ns));
	put_flag(object, "complete", report_is_complete(report));
	put_count(object, "damaged_chunks", run->damaged_chunks);
	put_figure(object, "from_s", seconds(run->from_ns));
	put_figure(object, "recorded_s", seconds(run->recorded_ns));
	put_figure(object, "interval_s", seconds(report->timeline.interval_ns));
	put_text(object, "target", target_name(run->target_kind));
	if (run->skipped_ns)
		put_figure(object, "skipped_s", seconds(run->skipped_ns));
	if (run->saved.trigger) {
		json_t *trigger = put_object(object, "trigger");

		put_text(trigger, "kind", run->saved.trigger);
		put_text(trigger, "detail", run->saved.detail);
		put_figure(trigger, "time_s",
			   timeline_seconds(&report->timeline, run->saved.trigger_ns));
	}
	put_known_count(object, "exit_status", run->exit_status);
	put_known_count(object, "pid", run->pid);
	if (run->unix_time_ns) {
		put_count(object, "unix_time_s", run->unix_time_ns / 1000000000);
		put_text(object, "version", run->version);
	}
}

static void put_host(json_t *root, const struct host_record *host)
{
	if (!host->name)
		return;

	json_t *object = put_object(root, "host");
	put_text(object, "name", host->name);
	put_count(object, "clock_error_ns", host->clock_error_ns);
}

static void put_machine(json_t *root, const struct machine_record *machine)
{
	if (!machine->hostname)
		return;

	json_t *object = put_object(root, "machine");
	put_text(object, "hostname", machine->hostname);
	put_text(object, "kernel", machine->kernel);
	put_text(object, "architecture", machine->architecture);
	put_text(object, "cpu_model", machine->cpu_model);
	put_text(object, "online_cpus", machine->online_cpus);
}

static void put_settings(json_t *root, const struct report *report)
{
	if (!table_count(&report->settings))
		return;

	json_t *object = put_object(root, "settings");
	table_each(struct setting_record, setting, &report->settings)
		put_text(object, setting->name, setting->value);
}

void json_put_verdict(json_t *root, const struct finding *decisive)
{
	json_t *object = put_object(root, "verdict");

	put_text(object, "limit", limit_name(decisive->limit));
	put_text(object, "confidence", confidence_name(decisive->confidence));
	put_text(object, "summary", decisive->summary);
	put_text(object, "next_step", decisive->advice);

	json_t *ruled_out = decisive->ruled_out.count ? put_array(object, "ruled_out") : NULL;
	array_each(what, &decisive->ruled_out)
		push_text(ruled_out, *what);
}

static void put_finding(json_t *object, const struct finding *finding)
{
	put_text(object, "id", finding->id);
	put_text(object, "severity", severity_name(finding->severity));
	put_text(object, "confidence", confidence_name(finding->confidence));
	put_text(object, "summary", finding->summary);

	json_t *list = put_array(object, "evidence");
	array_each(evidence, &finding->evidence) {
		json_t *item = push_object(list);

		put_text(item, "name", evidence->name);
		put_figure(item, "value", evidence->value);
		put_text(item, "unit", evidence->unit);
	}
	put_text(object, "advice", finding->advice);
}

static void put_findings(json_t *root, const struct verdict *verdict)
{
	json_t *findings = put_array(root, "findings");

	array_each(finding, &verdict->findings)
		put_finding(push_object(findings), *finding);
}

static void put_unavailable(json_t *root, const struct report *report)
{
	json_t *list = put_array(root, "unavailable");

	array_each(entry, &report->unavailable) {
		json_t *item = push_object(list);

		put_text(item, "what", entry->what);
		put_text(item, "why", entry->why);
		put_text(item, "remedy", entry->remedy);
	}
}

static void put_cost(json_t *root, const struct report *report)
{
	json_t *overhead = put_object(root, "overhead");
	json_t *probes = put_array(root, "probes");

	put_figure(overhead, "estimated_pct", report->overhead.total_pct);
	put_figure(overhead, "sampling_pct", report->overhead.sampling_pct);
	put_figure(overhead, "probes_pct", report->overhead.probes_pct);
	put_figure(overhead, "collector_cpu_pct", report->overhead.collector_cpu_pct);
	array_each(probe, &report->probes) {
		json_t *item = push_object(probes);

		put_text(item, "what", probe->what);
		put_count(item, "pid", probe->pid);
		if (probe->stopped_tid && probe->stopped_tid != PROBE_ALL_THREADS)
			put_count(item, "stopped_tid", probe->stopped_tid);
		put_count(item, "stopped_ns", probe->stopped_ns);
		put_figure(item, "cost_ns", probe->cost_ps ? probe->cost_ps / 1e3 : NAN);
	}
}

void json_check_write(FILE *out, const struct report *report, const struct verdict *audit)
{
	json_t *root = alloc_check(json_object());

	put_count(root, "schema", SCHEMA);
	put_machine(root, &report->machine);
	json_put_abilities(root, report);
	json_put_census(root, report);
	json_put_pci(root, report);
	json_put_nics(root, report);
	json_put_setup(root, report);
	put_findings(root, audit);
	put_unavailable(root, report);
	json_write(out, root);
}

void json_peak_write(FILE *out, const struct report *report)
{
	json_t *root = alloc_check(json_object());

	put_count(root, "schema", SCHEMA);
	put_machine(root, &report->machine);
	json_put_memory(root, report);
	put_unavailable(root, report);
	json_write(out, root);
}

json_t *json_report(const struct report *report, const struct verdict *verdict)
{
	json_t *root = alloc_check(json_object());

	put_count(root, "schema", SCHEMA);
	put_host(root, &report->run.host);
	put_run(root, report);
	if (verdict->decisive)
		json_put_verdict(root, verdict->decisive);
	put_findings(root, verdict);
	put_unavailable(root, report);
	put_cost(root, report);
	put_machine(root, &report->machine);
	put_settings(root, report);
	json_put_processes(root, report);
	json_put_phases(root, verdict);
	json_put_scaling(root, report, verdict);
	json_put_dpdk(root, report);
	json_put_setup(root, report);
	json_put_gaps(root, report);
	json_put_nics(root, report);
	json_put_napi(root, report);
	json_put_squeeze(root, report);
	json_put_pci(root, report);
	json_put_io(root, report);
	json_put_calls(root, report);
	json_put_cpu(root, report);
	json_put_memory(root, report);
	json_put_threads(root, report);
	json_put_profile(root, report);
	json_put_events(root, report);
	json_put_annotation(root, report);
	json_put_waits(root, report);
	return root;
}

void json_report_write(FILE *out, const struct report *report, const struct verdict *verdict)
{
	json_write(out, json_report(report, verdict));
}

void json_hosts_write(FILE *out, const struct hosts *hosts)
{
	json_t *root = alloc_check(json_object());

	put_count(root, "schema", SCHEMA);

	json_t *timeline = put_array(root, "timeline"), *reports = put_array(root, "hosts");
	for (size_t step = 0; step < hosts->steps; step++) {
		array_each(host, hosts) {
			json_t *item = push_object(timeline);

			put_figure(item, "from_s", seconds(hosts_step_start(hosts, step)));
			put_figure(item, "to_s", seconds(hosts_step_start(hosts, step + 1)));
			put_text(item, "host", host->report.run.host.name);
			json_put_throughput(item, &host->steps[step]);
		}
	}
	array_each(host, hosts)
		json_array_append_new(reports, json_report(&host->report, &host->verdict));
	json_write(out, root);
}
