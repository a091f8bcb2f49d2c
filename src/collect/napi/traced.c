#include "collect/napi/traced.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cpus.h"
#include "base/privilege.h"
#include "collect/kernel/sample.h"
#include "collect/kernel/taps.h"
#include "collect/kernel/tracefs.h"

#define RING_BYTES ((size_t)1024 * 1024)
#define RECEIVE_ONLY "vec == 3"

struct traced {
	struct collection *collection;
	struct tracefs tracefs;
	struct taps taps;
	ARRAY(struct member) members;
	struct table tallies;  /* of struct tally */
	struct table failures; /* of struct failure */
	ARRAY(struct napi_cpu_state) states;
	bool lost;
	pid_t last_caller; /* outside a softirq */
	bool is_kernel_thread;
};

struct tally {
	struct napi_place place;
	struct napi_tally counts;
};

struct failure {
	struct xdp_failure what;
	uint64_t packets;
};

struct event {
	struct traced *traced;
	const struct kernel_sample *sample;
	struct tep_event *format;
	struct napi_cpu_state *state;
};

struct tracepoint {
	const char *system;
	const char *name;
	const char *filter;
	void (*take)(const struct event *event);
	bool required;
};

struct member {
	const struct tracepoint *tracepoint;
	struct tep_event *format;
};

static const char *fields_of(const struct event *event)
{
	return event->sample->rest + sizeof(uint32_t);
}

static uint64_t number(const struct event *event, const char *name)
{
	struct tep_format_field *field = tep_find_field(event->format, name);
	unsigned long long value = 0;

	if (field)
		tep_read_number_field(field, fields_of(event), &value);
	return value;
}

static void add_failures(struct traced *traced, struct xdp_failure what, uint64_t packets)
{
	struct failure *failure =
		table_get(&traced->failures, &what, sizeof(what), sizeof(*failure));

	failure->what = what;
	failure->packets += packets;
}

static void count_failures(const struct event *event, const char *ifindex_field,
			   enum xdp_fault fault, uint32_t code, uint64_t packets)
{
	const interface_list *nics = &event->traced->collection->nics;

	for (size_t i = 0; i < nics->count; i++)
		if ((uint64_t)nics->items[i].ifindex == number(event, ifindex_field))
			add_failures(event->traced, (struct xdp_failure){ i, fault, code },
				     packets);
}

static void take_exception(const struct event *event)
{
	count_failures(event, "ifindex", XDP_FAULT_EXCEPTION, number(event, "act"), 1);
}

static void take_redirect_error(const struct event *event)
{
	count_failures(event, "ifindex", XDP_FAULT_REDIRECT, -number(event, "err"), 1);
}

static void take_devmap_drops(const struct event *event)
{
	count_failures(event, "from_ifindex", XDP_FAULT_DEVMAP, -number(event, "err"),
		       number(event, "drops"));
}

static void take_cpumap_drops(const struct event *event)
{
	event->state->cpumap_drops += number(event, "drops");
}

static void take_softirq_entry(const struct event *event)
{
	event->state->mark_ns = event->sample->time_ns;
}

static void take_softirq_exit(const struct event *event)
{
	event->state->mark_ns = 0;
}

static enum napi_caller caller_of(const struct event *event)
{
	struct traced *traced = event->traced;
	pid_t pid = (pid_t)event->sample->pid;
	struct proc_stat stat;

	if (event->state->mark_ns)
		return NAPI_BY_SOFTIRQ;
	if (pid != traced->last_caller) {
		traced->last_caller = pid;
		traced->is_kernel_thread = proc_stat(pid, 0, &stat) < 0 || stat.kernel_thread;
	}
	return traced->is_kernel_thread ? NAPI_BY_THREAD : NAPI_BY_PROGRAM;
}

static void count_poll(const struct event *event, uint16_t nic, uint64_t ns)
{
	struct traced *traced = event->traced;
	struct napi_place place = { number(event, "napi"), nic, caller_of(event),
				    event->sample->cpu };
	struct tally *tally = table_get(&traced->tallies, &place, sizeof(place), sizeof(*tally));

	tally->place = place;
	tally->counts.queue = NAPI_NO_QUEUE;
	napi_tally_add(&tally->counts, number(event, "work"), number(event, "budget"), ns);
	if (event->state->cpumap_drops)
		add_failures(traced, (struct xdp_failure){ nic, XDP_FAULT_CPUMAP, 0 },
			     event->state->cpumap_drops);
}

static void take_poll(const struct event *event)
{
	const interface_list *nics = &event->traced->collection->nics;
	/* The low half of a string's field says where it starts. */
	const char *name = fields_of(event) + (uint16_t)number(event, "dev_name");
	uint64_t ns = napi_lap(event->state, event->sample->time_ns);

	for (size_t i = 0; i < nics->count; i++)
		if (strcmp(name, nics->items[i].name) == 0 && number(event, "budget"))
			count_poll(event, i, ns);
	event->state->cpumap_drops = 0;
}

static const struct tracepoint tracepoints[] = {
	{ "napi", "napi_poll", NULL, take_poll, true },
	{ "irq", "softirq_entry", RECEIVE_ONLY, take_softirq_entry, true },
	{ "irq", "softirq_exit", RECEIVE_ONLY, take_softirq_exit, true },
	{ "xdp", "xdp_exception", NULL, take_exception, false },
	{ "xdp", "xdp_redirect_err", NULL, take_redirect_error, false },
	{ "xdp", "xdp_redirect_map_err", NULL, take_redirect_error, false },
	{ "xdp", "xdp_devmap_xmit", "drops > 0", take_devmap_drops, false },
	{ "xdp", "xdp_cpumap_enqueue", "drops > 0", take_cpumap_drops, false },
};

bool traced_sees(const struct traced *traced, enum xdp_fault fault)
{
	static void (*const takers[])(const struct event *) = {
		[XDP_FAULT_EXCEPTION] = take_exception,
		[XDP_FAULT_REDIRECT] = take_redirect_error,
		[XDP_FAULT_DEVMAP] = take_devmap_drops,
		[XDP_FAULT_CPUMAP] = take_cpumap_drops,
	};

	array_each(member, &traced->members)
		if (member->tracepoint->take == takers[fault])
			return true;
	return false;
}

static void take_record(void *context, const struct perf_event_header *record, size_t index)
{
	struct traced *traced = context;
	const struct kernel_sample *sample = (const struct kernel_sample *)record;
	const struct member *member = &traced->members.items[index];

	if (record->type == PERF_RECORD_SAMPLE)
		member->tracepoint->take(&(struct event){
			traced, sample, member->format, array_slot(&traced->states, sample->cpu) });
}

void traced_drain(struct traced *traced)
{
	traced->lost |= taps_drain(&traced->taps, take_record, traced).lost_from_ns != 0;
}

void traced_read(struct traced *traced, const struct napi_visitor *visitor)
{
	traced_drain(traced);
	table_each(struct tally, tally, &traced->tallies)
		visitor->tally(visitor->context, &tally->place, &tally->counts);
	table_each(struct failure, failure, &traced->failures)
		visitor->failure(visitor->context, &failure->what, failure->packets);
	visitor->cpu(visitor->context, 0,
		     &(struct napi_cpu_state){ .uncounted_polls = traced->lost });
}

static int find_members(struct traced *traced, attr_list *attrs, struct error *err)
{
	for (size_t i = 0; i < LENGTH(tracepoints); i++) {
		const struct tracepoint *tracepoint = &tracepoints[i];
		struct tep_event *format =
			tracefs_event(&traced->tracefs, tracepoint->system, tracepoint->name);

		if (!format && tracepoint->required)
			return error_set(err, ENOENT, "this kernel has no tracepoint %s:%s",
					 tracepoint->system, tracepoint->name);
		if (!format)
			continue;

		struct perf_event_attr *attr = array_push(attrs);

		*attr = kernel_sample_describe(PERF_TYPE_TRACEPOINT, format->id);
		attr->sample_type |= PERF_SAMPLE_RAW;
		attr->exclude_kernel = 0;
		*array_push(&traced->members) = (struct member){ tracepoint, format };
	}
	return 0;
}

static int tap_cpu(struct traced *traced, const attr_list *attrs, int cpu, struct error *err)
{
	struct tap_place place = { .tid = PERF_ANY_THREAD, .cpu = cpu, .ring_bytes = RING_BYTES };
	int rc = taps_add(&traced->taps, attrs, place, err);

	for (size_t i = 0; i < traced->members.count && rc == 0; i++) {
		const struct tap *tap = &traced->taps.list.items[traced->taps.list.count - 1];
		const char *filter = traced->members.items[i].tracepoint->filter;

		if (filter && ioctl(tap->fds.items[i], PERF_EVENT_IOC_SET_FILTER, filter) < 0)
			rc = error_errno(err, "cannot filter a tracepoint");
	}
	return rc;
}

static int open_taps(struct traced *traced, struct error *err)
{
	attr_list attrs = { 0 };
	cpu_set_t cpus;
	int rc = cpus_online(&cpus, err) ?: find_members(traced, &attrs, err);

	perf_raise_descriptor_limit();
	for (int cpu = 0; cpu < CPU_SETSIZE && rc == 0; cpu++)
		if (CPU_ISSET(cpu, &cpus))
			rc = tap_cpu(traced, &attrs, cpu, err);
	array_free(&attrs);
	return rc;
}

int traced_open(struct traced **out, struct collection *collection, struct error *err)
{
	struct traced *traced = alloc_zeroed(1, sizeof(*traced));
	int rc = tracefs_open(&traced->tracefs, err);

	traced->collection = collection;
	if (rc < 0) {
		error_remedy(err, "record as root");
		privilege_advise(err, CAP_SYS_ADMIN);
	} else {
		rc = open_taps(traced, err);
	}
	if (rc < 0) {
		traced_close(traced);
		return rc;
	}
	*out = traced;
	return 0;
}

void traced_close(struct traced *traced)
{
	if (!traced)
		return;
	taps_close(&traced->taps);
	tracefs_close(&traced->tracefs);
	table_free(&traced->tallies);
	table_free(&traced->failures);
	array_free(&traced->members);
	array_free(&traced->states);
	free(traced);
}
