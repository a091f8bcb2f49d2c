#include "serve/processes.h"

#include <pwd.h>
#include <unistd.h>

#include "base/units.h"
#include "collect/dpdk/census.h"
#include "collect/proc.h"
#include "serve/json.h"

struct candidate {
	pid_t pid;
	bool is_dpdk;
	double cpu_pct; /* over its life */
	struct proc_stat stat;
};

static int by_interest(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->is_dpdk, a->is_dpdk) ?: COMPARE(b->cpu_pct, a->cpu_pct) ?: COMPARE(b->pid, a->pid);
}

static void put_candidate(json_t *object, const struct candidate *candidate)
{
	char *command = proc_command(candidate->pid),
	     *path = alloc_printf("/proc/%d", candidate->pid);
	struct stat status;
	const struct passwd *user = stat(path, &status) == 0 ? getpwuid(status.st_uid) : NULL;

	put_count(object, "pid", candidate->pid);
	put_any_text(object, "name", candidate->stat.name);
	put_any_text(object, "command", command);
	if (user)
		put_any_text(object, "user", user->pw_name);
	put_flag(object, "is_dpdk", candidate->is_dpdk);
	put_count(object, "threads", candidate->stat.threads);
	put_figure(object, "cpu_pct", candidate->cpu_pct);
	free(command);
	free(path);
}

/* As ps has it: without the time of children that it has waited for. */
static double cpu_pct_of(pid_t pid, const struct proc_stat *stat)
{
	uint64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - stat->start_ns + PROC_START_STEP_NS;
	struct timespec used = { 0 };
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) == 0)
		clock_gettime(clock, &used);
	return percent((double)used.tv_sec + seconds(used.tv_nsec), seconds(age_ns));
}

void processes_list(json_t *root, pid_t server)
{
	json_t *list = put_array(root, "processes");
	ARRAY(struct candidate) candidates = { 0 };
	pid_list pids = { 0 };
	struct proc_stat stat;

	proc_processes(&pids);
	array_each(pid, &pids)
		if (*pid != server && *pid != getpid() && proc_stat(*pid, 0, &stat) == 0 &&
		    !stat.kernel_thread && proc_live_thread(*pid))
			*array_push(&candidates) =
				(struct candidate){ *pid, census_runs_dpdk(*pid),
						    cpu_pct_of(*pid, &stat), stat };
	array_sort(&candidates, by_interest);
	array_each(candidate, &candidates)
		put_candidate(push_object(list), candidate);
	array_free(&candidates);
	array_free(&pids);
}
