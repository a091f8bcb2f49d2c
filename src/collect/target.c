#include "collect/target.h"

#include <errno.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/file.h"

/* Decided once, so that a descendant stays in the target after its parent has gone. */
struct known_process {
	bool in_target;
	bool listed;
};

static int check_process(pid_t pid, struct error *err)
{
	char status[4096];
	uint64_t leader = pid;

	if (file_read(status, sizeof(status), "/proc/%d/status", pid) <= 0)
		return error_set(err, ESRCH, "there is no process %d", pid);
	file_field_number(status, "Tgid", &leader);
	if ((pid_t)leader != pid) {
		error_set(err, EINVAL, "%d is a thread of process %d", pid, (pid_t)leader);
		error_remedy(err, "record with -p %d, then report with --thread %d", (pid_t)leader,
			     pid);
		return -EINVAL;
	}
	return 0;
}

static int choose_cpus(cpu_set_t *online, const cpu_set_t *chosen, struct error *err)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, chosen) || CPU_ISSET(cpu, online))
			continue;

		char *list = cpus_format(online);
		error_set(err, EINVAL, "CPU %d is not online", cpu);
		error_remedy(err, "choose among %s", list);
		free(list);
		return -EINVAL;
	}
	*online = *chosen;
	return 0;
}

int target_init(struct target *target, enum target_kind kind, pid_t pid, const cpu_set_t *cpus,
		struct error *err)
{
	*target = (struct target){ .kind = kind, .pid = pid };

	int rc = cpus_online(&target->cpus, err);
	if (rc == 0 && kind == TARGET_CPUS)
		rc = choose_cpus(&target->cpus, cpus, err);
	if (rc == 0 && target_is_program(target))
		rc = check_process(pid, err);
	if (rc == 0)
		target_refresh(target);
	return rc;
}

static struct known_process *classify(struct target *target, pid_t pid)
{
	struct known_process *process = table_find(&target->known, &pid, sizeof(pid));
	struct proc_stat stat;

	if (process)
		return process;
	process = table_get(&target->known, &pid, sizeof(pid), sizeof(*process));
	if (pid == getpid())
		return process;
	if (pid == target->pid || !target_is_program(target))
		process->in_target = true;
	else if (proc_stat(pid, pid, &stat) == 0 && stat.parent)
		process->in_target = classify(target, stat.parent)->in_target;
	return process;
}

void target_refresh(struct target *target)
{
	pid_list *pids = &target->processes;
	size_t kept = 0;

	proc_processes(pids);
	array_each(pid, pids) {
		struct known_process *process = classify(target, *pid);

		process->listed = true;
		if (process->in_target)
			pids->items[kept++] = *pid;
	}
	pids->count = kept;

	table_each(struct known_process, process, &target->known) {
		if (process->listed)
			process->listed = false;
		else
			table_remove(&target->known, process);
	}
}

void target_free(struct target *target)
{
	array_free(&target->processes);
	table_free(&target->known);
}
