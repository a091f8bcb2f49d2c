#include "collect/calls/counters.h"

#include <errno.h>
#include <unistd.h>

#include "collect/perf/event.h"
#include "probe/permission.h"

#define WHAT "counters around calls"
#define NO_EVENTS "none"

static const char *const usual_names[] = {
	"cycles", "instructions", "L1-icache-load-misses", "iTLB-load-misses", "dTLB-load-misses",
};

static void explain(struct error *why, const char *event, int code)
{
	if (code == ENOEXEC) {
		error_set(why, code, "programs may not read %s with rdpmc on this machine", event);
		error_remedy(why, "as root: echo 1 > /sys/bus/event_source/devices/cpu/rdpmc");
	} else if (code == ENOENT || code == EOPNOTSUPP || code == ENODEV) {
		error_set(why, code, "this machine offers no hardware counter for %s", event);
		error_remedy(why, "in a virtual machine, have its host expose the PMU");
	} else if (code == EACCES || code == EPERM) {
		error_set(why, code, "the program is not permitted to count %s", event);
		error_remedy(why, "as root: sysctl kernel.perf_event_paranoid=2");
	} else {
		error_set(why, code, "cannot count %s: %s", event, strerror(code));
		error_remedy(why,
			     "give fewer events with -e, since they must fit the PMU together");
	}
}

/* Where cores differ, the first type is the faster. */
static int add(struct counters *counters, const struct event_spec *spec, struct error *err)
{
	if (spec->kind != EVENT_CORE) {
		error_set(err, EINVAL, "'%s' cannot be read around each call", spec->spelling);
		error_remedy(err, "with --call, give -e only events of the core's own counters");
		return -EINVAL;
	}
	if (counters->count == CALL_COUNTERS)
		return error_set(err, EINVAL, "at most %d events can be read around each call",
				 CALL_COUNTERS);

	const struct perf_event_attr *named = &spec->instances.items[0].attr;

	memcpy(counters->names[counters->count], spec->spelling, sizeof(spec->spelling));
	counters->events[counters->count++] = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER1,
		.type = named->type,
		.config = named->config,
		.config1 = named->config1,
		.config2 = named->config2,
		.exclude_user = named->exclude_user,
		.exclude_kernel = named->exclude_kernel || !spec->has_levels,
		.exclude_hv = 1,
	};
	return 0;
}

static int add_list(struct counters *counters, struct collection *collection, const char *list,
		    struct error *err)
{
	event_specs specs = { 0 };
	int rc = event_specs_parse(&specs, list, collection->catalog, err);

	array_each(spec, &specs) {
		if (rc == 0 && spec->instances.count)
			rc = add(counters, spec, err);
		else if (rc == 0)
			source_unavailable(collection, WHAT, 0, &spec->absence);
	}
	event_specs_free(&specs);
	return rc;
}

static void choose_usual(struct counters *counters, struct collection *collection)
{
	struct error why;
	int fd = 0;

	for (size_t i = 0; i < LENGTH(usual_names); i++) {
		add_list(counters, collection, usual_names[i], &why);
		fd = perf_event_open(&counters->events[counters->count - 1], PERF_SELF,
				     PERF_ANY_CPU, &why);
		if (fd >= 0)
			close(fd);
		else if (--counters->count == 0)
			break;
	}
	if (counters->count)
		return;
	explain(&why, usual_names[0], -fd);
	source_unavailable(collection, WHAT, 0, &why);
}

int counters_choose(struct counters *counters, struct collection *collection, struct error *err)
{
	*counters = (struct counters){ 0 };
	if (!collection->options.events.count)
		choose_usual(counters, collection);
	array_each(name, &collection->options.events) {
		int rc = strcmp(*name, NO_EVENTS) == 0 ? 0
						       : add_list(counters, collection, *name, err);

		if (rc < 0)
			return rc;
	}
	return 0;
}

char *counters_list(const struct counters *counters)
{
	char *list = alloc_string("");

	for (size_t i = 0; i < counters->count; i++) {
		char *longer = alloc_printf("%s%s%s", list, i ? "\n" : "", counters->names[i]);

		free(list);
		list = longer;
	}
	return list;
}

/* Returns the bank's number plus one, or 0. */
static unsigned take_bank(struct counted_threads *threads)
{
	bool *bank = memchr(threads->bank_taken, false, CALL_BANKS);

	if (!bank)
		return 0;
	*bank = true;
	return bank - threads->bank_taken + 1;
}

static int may_count(struct counted_threads *threads, size_t place, pid_t tid, struct error *why)
{
	struct credentials credentials;

	if (credentials_read(&credentials, threads->pid, tid) < 0)
		return -ESRCH;
	if (credentials.seccomp_mode) {
		error_set(why, EPERM,
			  "a thread has to open its own counters, and the program's "
			  "seccomp filter might kill it for that");
		error_remedy(why, "run the program without its filter");
		return -EPERM;
	}
	if (!threads->bank_of[place])
		threads->bank_of[place] = take_bank(threads);
	if (!threads->bank_of[place])
		return error_set(why, ENOSPC, "only %d threads can have counters at once",
				 CALL_BANKS);
	return 0;
}

/* A permission that has not been used is looked at again, since a filter may come at any time. */
static void allow(struct counted_threads *threads, size_t place, uint32_t counting, pid_t tid)
{
	struct call_thread *thread = &threads->shared->threads[place];
	struct error why;
	int rc = may_count(threads, place, tid, &why);

	if (rc == 0)
		thread->bank = threads->bank_of[place] - 1;
	else if (rc != -ESRCH)
		source_unavailable(threads->collection, WHAT, threads->pid, &why);
	__sync_bool_compare_and_swap(&thread->counting, counting,
				     rc == 0 ? CALL_COUNTING_ALLOWED : CALL_COUNTING_FAILED);
}

static void report_failure(struct counted_threads *threads, struct call_thread *thread)
{
	int code = __atomic_exchange_n(&thread->error, 0, __ATOMIC_RELAXED);
	struct error why;

	if (code <= 0)
		return;
	explain(&why, threads->counters->names[thread->failed_counter % threads->counters->count],
		code);
	source_unavailable(threads->collection, WHAT, threads->pid, &why);
}

void counted_threads_tend(struct counted_threads *threads, struct ledger *ledger)
{
	for (size_t i = 0; threads->counters->count && i < LENGTH(threads->bank_of); i++) {
		struct call_thread *thread = &threads->shared->threads[i];
		uint32_t counting = __atomic_load_n(&thread->counting, __ATOMIC_ACQUIRE);

		if (!thread->tid)
			continue;
		if (counting == CALL_COUNTING_NOT_YET || counting == CALL_COUNTING_ALLOWED)
			allow(threads, i, counting, ledger_living_thread(ledger, thread->tid));
		else if (counting == CALL_COUNTING_FAILED)
			report_failure(threads, thread);
	}
}

void counted_threads_sweep(struct counted_threads *threads, struct ledger *ledger)
{
	for (size_t i = 0; i < LENGTH(threads->bank_of); i++) {
		struct call_thread *thread = &threads->shared->threads[i];

		if (!thread->tid || ledger_living_thread(ledger, thread->tid))
			continue;
		if (threads->bank_of[i])
			threads->bank_taken[threads->bank_of[i] - 1] = false;
		threads->bank_of[i] = 0;
		*thread = (struct call_thread){ .tid = thread->tid };
		__atomic_store_n(&thread->tid, 0, __ATOMIC_RELEASE);
	}
}
