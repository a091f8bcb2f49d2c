/*
 * Decides which processes to hook, and when. A launched program is hooked before it runs, and an
 * attached one at once, with those of its descendants that have the functions. After that, new
 * processes are looked at only while some function is not being timed anywhere.
 */
#include "collect/calls/calls.h"

#include <errno.h>

#include "collect/calls/timing.h"

/* The most time in a tick for looking at new processes. The others get their turn next time. */
#define BUDGET_NS (20 * NS_PER_MS)

struct process {
	pid_t pid;
	bool listed;
	struct search *search; /* until it is hooked */
	struct timing timing;
	bool is_hopeless;
};

struct calls {
	struct method method;
	const struct collect_options *options;
	struct table processes;
	bool *ever_found; /* for each --call */
	bool stopped;
};

static struct process *get_process(struct calls *calls, pid_t pid)
{
	struct process *process = table_get(&calls->processes, &pid, sizeof(pid), sizeof(*process));

	process->pid = pid;
	return process;
}

static void forget(struct calls *calls, struct process *process)
{
	search_close(process->search);
	timing_close(&process->timing);
	table_remove(&calls->processes, process);
}

static size_t count_present(const struct calls *calls, struct search *search)
{
	size_t present = 0;

	array_each(query, &calls->options->calls)
		present += search_has(search, *query);
	return present;
}

/* Fails, with the near matches, at the first function that is not there. */
static int require_all(const struct calls *calls, struct search *search, struct error *err)
{
	found_functions found = { 0 };
	int rc = 0;

	array_each(query, &calls->options->calls)
		if (rc == 0)
			rc = search_find(search, *query, &found, err);
	array_free(&found);
	if (rc == -ENOENT) {
		struct error first = *err;

		error_remedy(err, "%s%sif it is loaded later, add --call-later", first.remedy,
			     *first.remedy ? "; " : "");
	}
	return rc;
}

static void note_found(struct calls *calls, const struct timing *timing)
{
	for (size_t i = 0; i < calls->options->calls.count; i++)
		calls->ever_found[i] |= timing_has_found(timing, i);
}

static int hook(struct calls *calls, struct process *process, enum hooked_moment moment,
		struct error *err)
{
	int rc = timing_start(&process->timing, &calls->method, process->pid, process->search,
			      moment, err);

	process->search = NULL;
	process->is_hopeless = rc < 0;
	note_found(calls, &process->timing);
	return rc;
}

static void hook_or_say_why_not(struct calls *calls, struct process *process,
				enum hooked_moment moment)
{
	struct error why;
	int rc = hook(calls, process, moment, &why);

	if (rc < 0 && rc != -ESRCH)
		source_unavailable(calls->method.collection, "timed calls", process->pid, &why);
}

/* Whether there is anything new to see in it. */
static bool look_again(struct process *process)
{
	struct error ignored;

	if (timing_is_on(&process->timing) || process->is_hopeless)
		return false;
	if (process->search && !search_refresh(process->search))
		return false;
	/* It may have called exec. */
	search_close(process->search);
	process->search = NULL;
	return search_open(&process->search, process->pid, &ignored) == 0;
}

static bool has_enough(const struct calls *calls, struct search *search)
{
	size_t needed = calls->options->calls_come_later ? 1 : calls->options->calls.count;

	return count_present(calls, search) >= needed;
}

static int attach(struct calls *calls, struct error *err)
{
	const struct target *target = calls->method.collection->target;
	struct process *root = get_process(calls, target->pid);
	int rc = search_open(&root->search, root->pid, err);

	if (rc == 0 && has_enough(calls, root->search))
		rc = hook(calls, root, HOOKED_ON_ATTACH, err);
	if (rc < 0)
		return rc;
	array_each(pid, &target->processes) {
		struct process *process = get_process(calls, *pid);

		if (look_again(process) && has_enough(calls, process->search))
			hook_or_say_why_not(calls, process, HOOKED_ON_ATTACH);
	}
	if (calls->options->calls_come_later || calls->ever_found[0])
		return 0;
	return require_all(calls, root->search, err);
}

/* Every wrapper has libc's functions, but it is not for their sake that it is run. */
static bool names_own_function(const struct calls *calls, struct process *process)
{
	char *executable = proc_executable(process->pid);
	bool is_own = false;

	/* A lone star asks for a program's regions, and names nothing in particular. */
	array_each(query, &calls->options->calls) {
		char *within = alloc_printf("%s:%s", executable, *query);

		is_own |= strcmp(*query, "*") != 0 && search_has(process->search, within);
		free(within);
	}
	free(executable);
	return is_own;
}

static int calls_wants(void *state, pid_t pid, enum gate_role role, struct error *err)
{
	struct calls *calls = state;

	/* The names may have all been regions. */
	if (!calls->options->calls.count)
		return 0;

	struct process *process = get_process(calls, pid);
	int rc = search_open(&process->search, pid, err);

	if (rc == 0 && has_enough(calls, process->search) &&
	    (role != GATE_WRAPPER || names_own_function(calls, process)))
		return 1;
	if (rc == 0 && role == GATE_PROGRAM && !calls->options->calls_come_later)
		rc = require_all(calls, process->search, err);
	forget(calls, process);
	return role == GATE_PROGRAM ? rc : 0;
}

static int calls_take(void *state, pid_t pid, struct error *err)
{
	struct calls *calls = state;
	struct process *process = table_find(&calls->processes, &pid, sizeof(pid));

	return process ? hook(calls, process, HOOKED_BEFORE_START, err) : 0;
}

static bool is_timed_anywhere(const struct calls *calls, size_t query)
{
	table_each(struct process, process, &calls->processes)
		if (timing_has_found(&process->timing, query))
			return true;
	return false;
}

static void look_for_missing(struct calls *calls)
{
	uint64_t deadline_ns = clock_now_ns() + BUDGET_NS;
	bool all_timed = true;

	for (size_t i = 0; i < calls->options->calls.count; i++)
		all_timed &= is_timed_anywhere(calls, i);
	table_each(struct process, process, &calls->processes) {
		if (all_timed || clock_now_ns() > deadline_ns)
			return;
		if (!gate_is_wrapper(process->pid) && look_again(process) &&
		    has_enough(calls, process->search))
			hook_or_say_why_not(calls, process, HOOKED_LATE);
	}
}

static void notice_fork(struct calls *calls, pid_t pid)
{
	struct error why;

	if (!calls_probe_is_mapped(pid))
		return;
	error_set(&why, ECHILD, "a forked child's calls are not timed");
	error_remedy(&why, "once it has been forked, record it or its parent with -p");
	source_unavailable(calls->method.collection, "calls in forked children", 0, &why);
}

static void calls_tick(void *state, uint64_t now_ns)
{
	struct calls *calls = state;

	array_each(pid, &calls->method.collection->target->processes) {
		if (!table_find(&calls->processes, pid, sizeof(*pid)))
			notice_fork(calls, *pid);
		get_process(calls, *pid)->listed = true;
	}
	table_each(struct process, process, &calls->processes) {
		bool remains = timing_is_on(&process->timing)
				       ? timing_tick(&process->timing, now_ns)
				       : process->listed;

		note_found(calls, &process->timing);
		process->listed = false;
		/* After an exec it is listed again, and taken for a new process. */
		if (!remains)
			forget(calls, process);
	}
	if (!calls->stopped)
		look_for_missing(calls);
}

static uint64_t calls_wake(void *state, uint64_t now_ns)
{
	struct calls *calls = state;
	uint64_t interval_ns = method_tend_ns(&calls->method);

	if (!interval_ns)
		return UINT64_MAX;
	table_each(struct process, process, &calls->processes)
		timing_tend(&process->timing, now_ns);
	return now_ns + interval_ns;
}

static void report_never_found(struct calls *calls, const char *query)
{
	char *what = alloc_printf("calls of %s", query);
	struct error why;

	error_set(&why, ENOENT, "no such function was seen in any program that the target ran");
	error_remedy(&why, "record that program directly, to be told of near matches");
	source_unavailable(calls->method.collection, what, 0, &why);
	free(what);
}

static void calls_stop(void *state)
{
	struct calls *calls = state;

	calls->stopped = true;
	table_each(struct process, process, &calls->processes)
		timing_stop(&process->timing);
	for (size_t i = 0; i < calls->options->calls.count; i++)
		if (!calls->ever_found[i])
			report_never_found(calls, calls->options->calls.items[i]);
}

static void calls_close(void *state)
{
	struct calls *calls = state;

	table_each(struct process, process, &calls->processes)
		forget(calls, process);
	method_finish(&calls->method);
	free(calls->ever_found);
	free(calls);
}

static int calls_open(void **state, struct collection *collection, struct error *err)
{
	if (!collection->options.calls.count)
		return 0;

	struct calls *calls = alloc_zeroed(1, sizeof(*calls));

	calls->options = &collection->options;
	calls->ever_found = alloc_zeroed(calls->options->calls.count, sizeof(bool));

	int rc = method_prepare(&calls->method, collection, err);
	if (rc == 0 && collection->target->kind == TARGET_PROCESS)
		rc = attach(calls, err);
	if (rc < 0)
		calls_close(calls);
	else
		*state = calls;
	return rc;
}

const struct source calls_source = {
	.open = calls_open,
	.wants = calls_wants,
	.take = calls_take,
	.tick = calls_tick,
	.wake = calls_wake,
	.stop = calls_stop,
	.close = calls_close,
};
