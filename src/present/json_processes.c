/* The JSON report's processes and CPU quotas, and the DPDK programs that `check` lists. */
#include "base/clock.h"

#include "analyze/census.h"
#include "analyze/quotas.h"
#include "present/json_parts.h"

static void put_process(json_t *object, const struct process_record *process)
{
	put_count(object, "pid", process->pid);
	put_known_text(object, "command", process->command);
	put_known_text(object, "container", process->container);
	put_known_count(object, "brought_by", process->brought_by);
}

static void put_quota(json_t *object, const struct cpu_quota *quota)
{
	put_text(object, "cgroup", quota->cgroup);
	put_figure(object, "quota_cpus", quota_cpus(quota));
	put_count(object, "period_ns", quota->period_us * NS_PER_US);
	put_count(object, "periods", quota->periods);
	put_count(object, "throttled_periods", quota->throttled_periods);
	put_count(object, "throttled_ns", quota->throttled_ns);
}

void json_put_processes(json_t *root, const struct report *report)
{
	json_t *list = table_count(&report->processes) ? put_array(root, "processes") : NULL;

	table_each(struct process_record, process, &report->processes)
		put_process(push_object(list), process);
	if (!report->quotas)
		return;
	list = put_array(root, "cpu_quotas");
	table_each(struct cpu_quota, quota, &report->quotas->by_cgroup)
		put_quota(push_object(list), quota);
}

void json_put_dpdk_program(json_t *object, const struct dpdk_program *program)
{
	put_count(object, "pid", program->pid);
	put_known_text(object, "version", program->version);
	put_known_text(object, "layout", program->layout);
	put_known_text(object, "role", dpdk_role_name(program->role));
	put_known_count(object, "primary_pid", program->primary_pid);
	put_known_text(object, "file_prefix", program->file_prefix);
}

void json_put_census(json_t *root, const struct report *report)
{
	if (!census_was_taken(report))
		return;

	json_t *list = put_array(root, "dpdk_programs");

	put_flag(root, "sees_all_processes", census_is_whole(report));
	table_each(struct process_record, process, &report->processes) {
		const struct dpdk_program *program = dpdk_program(&report->dpdk, process->pid);
		json_t *item = push_object(list);

		put_process(item, process);
		json_put_dpdk_program(item, program);
		put_text(item, "record_command", census_command("record", program).text);
	}
}
