#include "collect/target.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/file.h"
#include "base/privilege.h"

/* Two readings of a process's start differ by less than this. */
#define START_SLACK_NS (2 * PROC_START_STEP_NS)

/* Decided once, so that a descendant stays in the target after its parent has gone. */
struct known_process {
	uint64_t start_ns;
	pid_list tids;
	bool in_target;
	bool is_guest;
	bool listed;
};

static int refuse_unknown(pid_t pid, struct error *err)
{
	error_set(err, ESRCH, "there is no process %d", pid);
	if (confinement_hides_processes())
		error_remedy(
			err,
			"if it is outside this container, start that with " PRIVILEGE_PID_SETTING);
	return -ESRCH;
}

static int check_process(pid_t pid, struct error *err)
{
	char status[4096];
	uint64_t leader = pid;

	if (file_read(status, sizeof(status), "/proc/%d/status", pid) <= 0)
		return refuse_unknown(pid, err);
	file_field_number(status, "Tgid", &leader);
	if ((pid_t)leader != pid) {
		error_set(err, EINVAL, "%d is a thread of process %d", pid, (pid_t)leader);
		error_remedy(err, "record with -p %d, then report with --thread %d", (pid_t)leader,
			     pid);
		return -EINVAL;
	}
	return proc_live_thread(pid) ? 0 : error_set(err, ESRCH, "process %d has ended", pid);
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
	*target = (struct target){ .kind = kind,
				   .pid = pid,
				   .newborn_lock = PTHREAD_MUTEX_INITIALIZER };

	int rc = cpus_online(&target->cpus, err);
	if (rc == 0 && kind == TARGET_CPUS)
		rc = choose_cpus(&target->cpus, cpus, err);
	if (rc == 0 && target_is_program(target))
		return target_add(target, pid, err);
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
	process->in_target = !target_is_program(target);
	if (!target_is_program(target) || proc_stat(pid, pid, &stat) < 0)
		return process;
	process->start_ns = stat.start_ns;
	if (!stat.parent)
		return process;

	const struct known_process *parent = classify(target, stat.parent);

	process->in_target = parent->in_target;
	process->is_guest = parent->is_guest;
	return process;
}

static void forget(struct target *target, struct known_process *process)
{
	array_free(&process->tids);
	table_remove(&target->known, process);
}

/* Its descendants were judged without it, so whatever was left out is judged anew. */
static void add_root(struct target *target, struct root root)
{
	struct known_process *added = classify(target, root.pid);

	added->in_target = root.pid != getpid();
	added->is_guest = root.brought_by != 0;
	*array_push(&target->roots) = root;
	table_each(struct known_process, process, &target->known)
		if (!process->in_target)
			forget(target, process);
}

int target_add(struct target *target, pid_t pid, struct error *err)
{
	int rc = check_process(pid, err);

	if (rc < 0)
		return rc;
	add_root(target, (struct root){ .pid = pid });
	target_refresh(target);
	return 0;
}

void target_bring(struct target *target, pid_t pid, pid_t brought_by)
{
	if (!target_has(target, pid))
		add_root(target, (struct root){ pid, brought_by });
}

bool target_has(struct target *target, pid_t pid)
{
	return classify(target, pid)->in_target;
}

bool target_is_guest(struct target *target, pid_t pid)
{
	return classify(target, pid)->is_guest;
}

const pid_list *target_threads(struct target *target, pid_t pid)
{
	pid_list *tids = &classify(target, pid)->tids;

	proc_update_threads(pid, tids);
	return tids;
}

void target_adopt(struct target *target, pid_t pid, pid_t parent, uint64_t time_ns)
{
	uint64_t start_ns = clock_read_ns(CLOCK_BOOTTIME) - (clock_now_ns() - time_ns);

	if (!target_is_program(target))
		return;
	pthread_mutex_lock(&target->newborn_lock);
	*array_push(&target->newborn) = (struct newborn){ pid, parent, start_ns };
	pthread_mutex_unlock(&target->newborn_lock);
}

/* If it has gone unseen, then better to leave a process running than to end a stranger. */
static bool may_be_guest(struct target *target, pid_t pid)
{
	if (target_has(target, pid))
		return target_is_guest(target, pid);
	array_each(root, &target->roots)
		if (root->brought_by)
			return true;
	return false;
}

static void take_newborn(struct target *target)
{
	pthread_mutex_lock(&target->newborn_lock);
	array_each(newborn, &target->newborn) {
		struct known_process *process = classify(target, newborn->pid);

		/* If it started later, the one that was forked has gone and left its id. */
		if (process->in_target || !process->start_ns ||
		    process->start_ns >= newborn->start_ns + START_SLACK_NS)
			continue;
		process->in_target = true;
		process->is_guest = may_be_guest(target, newborn->parent);
	}
	target->newborn.count = 0;
	pthread_mutex_unlock(&target->newborn_lock);
}

void target_refresh(struct target *target)
{
	pid_list *pids = &target->processes;
	size_t kept = 0;

	take_newborn(target);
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
			forget(target, process);
	}
}

void target_signal(struct target *target, int signal)
{
	struct proc_stat stat;

	target_refresh(target);
	array_each(pid, &target->processes)
		if (!target_is_guest(target, *pid) && proc_stat(*pid, *pid, &stat) == 0 &&
		    stat.start_ns == classify(target, *pid)->start_ns)
			kill(*pid, signal);
}

void target_free(struct target *target)
{
	array_free(&target->newborn);
	array_free(&target->roots);
	array_free(&target->processes);
	table_each(struct known_process, process, &target->known)
		forget(target, process);
}
