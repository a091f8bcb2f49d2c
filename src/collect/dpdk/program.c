#include "collect/dpdk/program.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/dpdk/events.h"
#include "collect/dpdk/family.h"
#include "collect/dpdk/polls.h"
#include "collect/dpdk/ports.h"
#include "probe/dpdk/cost.h"
#include "probe/dpdk/find.h"
#include "probe/dpdk/probe.h"

#define POLLING "DPDK polling"
#define TX_REFUSALS "DPDK Tx refusals"

/* Tables that are not there after this many searches never will be. */
#define MOST_SEARCHES 50

/* A core that is shared for a moment makes the probe look dearer, so the least of these counts. */
#define COST_MEASUREMENTS 8

#define LONGEST_START_UP_NS (10 * NS_PER_S)
/* The first polls may be only the main thread emptying the queues. */
#define FLUSH_NS (350 * NS_PER_MS)

struct program {
	struct collection *collection;
	pid_t pid;
	uint64_t found_ns;
	uint64_t quiet_ns; /* the last tick before its first call */
	struct memory memory;
	int searches_left;
	struct dpdk_tables tables; /* with no layout until they are found */
	struct dpdk_probe *probe;
	struct polls *polls;
	struct ports *ports;
	struct family family;
	struct events events;
	uint64_t probe_cost_ps;
	int cost_measurements;
	bool stopped;
};

static void say_unavailable(struct program *program, const char *what, const char *why,
			    const char *remedy)
{
	struct error err;

	error_set(&err, ENODATA, "%s", why);
	error_remedy(&err, "%s", remedy);
	source_unavailable(program->collection, what, program->pid, &err);
}

static const char *version_of(const struct program *program)
{
	const char *version = ports_version(program->ports);

	return *version ? version : program->family.instance.version;
}

static void describe(const struct program *program)
{
	const struct dpdk_layout *layout = program->tables.layout;
	const struct instance *instance = &program->family.instance;
	struct record record = {
		.type = RECORD_DPDK_PROGRAM,
		.time_ns = clock_now_ns(),
		.dpdk_program = { program->pid, version_of(program), layout ? layout->name : NULL,
				  instance->role, program->family.primary,
				  instance_prefix(instance) },
	};

	writer_put(program->collection->writer, &record);
}

static void describe_probe(const struct program *program)
{
	const struct collect_options *options = &program->collection->options;
	const struct area *area = program->probe->area;
	struct record record = {
		.type = RECORD_PROBE,
		.time_ns = clock_now_ns(),
		.probe = { "DPDK poll counters", program->pid,
			   area->stopped_tid ?: options->stopped_tid,
			   area->stopped_ns ?: options->stopped_ns, program->probe_cost_ps },
	};

	writer_put(program->collection->writer, &record);
}

static void explain_polls(struct program *program)
{
	if (dpdk_probe_is_out_of_room(program->probe))
		say_unavailable(
			program, POLLING,
			"counting stopped: the program has used more queues and threads than "
			"the probe has room for",
			"docs/dpdk.md lists the limits");
	else if (dpdk_probe_misses_ports(program->probe))
		say_unavailable(program, POLLING, "only the first 64 ports are counted",
				"docs/dpdk.md lists the limits");
	else if (polls_saw_rx(program->polls))
		source_unavailable(program->collection, POLLING, program->pid, NULL);
	else if (polls_saw_tx(program->polls))
		say_unavailable(program, POLLING, "the program transmitted but polled no port",
				"record while it is receiving");
	else if (!program->probe->saw_port)
		say_unavailable(program, POLLING, "no port was started while it was recorded",
				"record for longer, or attach once its ports are up");
	else
		say_unavailable(
			program, POLLING,
			"no poll was seen: either the program was not polling its ports, or "
			"it was built without RTE_ETHDEV_RXTX_CALLBACKS",
			"record while it is forwarding, with DPDK's callbacks built in as "
			"they are by default");

	if (polls_saw_unanswered_tx(program->polls))
		say_unavailable(program, TX_REFUSALS,
				"only the packets offered for Tx were seen, because the driver's "
				"function could not safely be wrapped",
				"use DPDK 21.11 or later");
}

static void start_probe(struct program *program)
{
	struct dpdk_probe *probe;
	struct error err;

	if (dpdk_probe_open(&probe, &program->memory, &program->tables, &err) < 0) {
		source_unavailable(program->collection, POLLING, program->pid, &err);
		return;
	}
	program->probe = probe;
	program->polls = polls_open(program->collection, program->pid, probe->area);
	dpdk_probe_tend(probe);
	describe_probe(program);
}

static void explain_no_probes(struct program *program)
{
	if (target_is_program(program->collection->target))
		say_unavailable(
			program, POLLING,
			"polls are counted by a probe in the program, and --no-probes was given",
			"record without --no-probes");
	else
		say_unavailable(
			program, POLLING,
			"polls are counted by a probe in the program, and -a and -C write to "
			"none unless asked",
			"add --probes, or record this process with -p");
}

static void search(struct program *program, const struct maps *maps)
{
	struct error err;

	int rc = program->tables.layout ? 0
					: dpdk_find(&program->tables, &program->memory, maps, &err);

	if (rc < 0) {
		program->searches_left = rc == -E2BIG ? 0 : program->searches_left - 1;
		if (program->collection->options.probes)
			source_unavailable(program->collection, POLLING, program->pid, &err);
		return;
	}
	program->searches_left = 0;
	if (program->collection->options.probes)
		start_probe(program);
}

/* The ports are the primary's, and only it has a telemetry socket. */
static void tick_ports(struct program *program, uint64_t now_ns)
{
	family_tick(&program->family, program->collection, program->pid);
	if (program->family.instance.role == DPDK_SECONDARY)
		ports_leave_to(program->ports, program->family.primary);
	ports_tick(program->ports, now_ns);
}

static struct program *adopt(const struct program *found, const struct maps *maps,
			     const struct error *no_access)
{
	struct program *program = alloc_zeroed(1, sizeof(*program));

	*program = *found;
	program->found_ns = program->quiet_ns = clock_now_ns();
	program->collection->found_dataplane = true;
	*(pid_t *)table_get(&program->collection->dpdk_processes, &program->pid, sizeof(pid_t),
			    sizeof(pid_t)) = program->pid;
	program->ports = ports_open(program->collection, &program->memory, &program->tables);
	if (!program->collection->options.probes)
		explain_no_probes(program);
	else if (no_access)
		source_unavailable(program->collection, POLLING, program->pid, no_access);
	if (!no_access) {
		program->searches_left = MOST_SEARCHES;
		search(program, maps);
	}
	tick_ports(program, clock_now_ns());
	describe(program);
	return program;
}

static struct program *examine(struct collection *collection, pid_t pid, struct maps *maps)
{
	struct program found = { .collection = collection, .pid = pid };
	struct error no_access, ignored;
	bool readable = memory_open(&found.memory, pid, &no_access) == 0;

	/* Again, in case of an exec since: the mappings must not be older than the memory. */
	if (maps_read(maps, pid, &ignored) == 0 &&
	    (dpdk_sign(maps) != DPDK_NO_SIGN ||
	     (readable && dpdk_find(&found.tables, &found.memory, maps, &ignored) == 0)))
		return adopt(&found, maps, readable ? NULL : &no_access);
	memory_close(&found.memory);
	return NULL;
}

/* Recording some CPUs is no reason to write into a program that polls on others. */
static bool is_in_view(const struct target *target, pid_t pid)
{
	pid_list tids = { 0 };
	struct proc_stat stat;
	bool seen = false;

	if (target->kind != TARGET_CPUS)
		return true;
	proc_threads(pid, &tids);
	array_each(tid, &tids)
		seen |= proc_stat(pid, *tid, &stat) == 0 && stat.state == 'R' &&
			CPU_ISSET(stat.cpu, &target->cpus);
	array_free(&tids);
	return seen;
}

struct program *program_detect(struct collection *collection, pid_t pid, bool search_blindly)
{
	struct program *program = NULL;
	struct maps maps = { 0 };
	struct error ignored;

	if (search_blindly ||
	    (maps_read(&maps, pid, &ignored) == 0 && dpdk_sign(&maps) != DPDK_NO_SIGN &&
	     is_in_view(collection->target, pid)))
		program = examine(collection, pid, &maps);
	maps_free(&maps);
	return program;
}

bool program_wants_looks(const struct program *program)
{
	return program->searches_left > 0 || (program->probe && !program->probe->saw_port);
}

/*
 * While DPDK starts, its main thread is the busy one, and keeping off that CPU would put whystall
 * just where the first polls will come. The workers are pinned there already, asleep.
 */
static void keep_off_workers(struct program *program)
{
	struct proc_stat main_thread, stat;
	pid_list tids = { 0 };

	if (proc_stat(program->pid, program->pid, &main_thread) < 0)
		return;
	proc_threads(program->pid, &tids);
	array_each(tid, &tids) {
		if (proc_allowed_cpus(*tid) != 1 || proc_stat(program->pid, *tid, &stat) < 0 ||
		    stat.cpu == main_thread.cpu)
			continue;
		CPU_SET(stat.cpu, &program->collection->polled_cpus);
		CPU_CLR(main_thread.cpu, &program->collection->polled_cpus);
		program->collection->starting_tid = program->pid;
	}
	array_free(&tids);
}

static bool is_starting(struct program *program, uint64_t now_ns)
{
	if (!polls_saw_rx(program->polls) && !polls_saw_tx(program->polls))
		program->quiet_ns = now_ns;
	return program->collection->target->kind == TARGET_COMMAND &&
	       now_ns < program->found_ns + LONGEST_START_UP_NS &&
	       now_ns < program->quiet_ns + FLUSH_NS;
}

void program_look(struct program *program)
{
	struct maps maps = { 0 };
	struct error ignored;

	if (program->probe)
		dpdk_probe_tend(program->probe);
	else if (program->searches_left > 0 && maps_read(&maps, program->pid, &ignored) == 0)
		search(program, &maps);
	maps_free(&maps);
	if (program->probe && is_starting(program, clock_now_ns()))
		keep_off_workers(program);
}

static void measure_cost(struct program *program)
{
	uint64_t cost_ps = dpdk_probe_cost_ps(program->tables.layout);

	program->cost_measurements++;
	if (!cost_ps || (program->probe_cost_ps && program->probe_cost_ps <= cost_ps))
		return;
	program->probe_cost_ps = cost_ps;
	describe_probe(program);
}

static bool tick_probe(struct program *program, uint64_t now_ns)
{
	polls_put(program->polls, now_ns, program->stopped);

	bool present = program->stopped || dpdk_probe_tend(program->probe) >= 0;

	if (present && !program->stopped && program->collection->found_event_device)
		events_tick(&program->events, program->collection, program->probe,
			    version_of(program));
	/* It may have gone between the two. */
	if (!present)
		polls_put(program->polls, clock_now_ns(), true);
	if (program->cost_measurements < COST_MEASUREMENTS && polls_saw_rx(program->polls))
		measure_cost(program);
	if (is_starting(program, now_ns))
		keep_off_workers(program);
	explain_polls(program);
	return present;
}

bool program_tick(struct program *program, uint64_t now_ns)
{
	bool present = program->probe ? tick_probe(program, now_ns)
				      : program->memory.fd < 0 || !memory_is_gone(&program->memory);

	if (present)
		tick_ports(program, now_ns);
	describe(program);
	return present;
}

void program_stop(struct program *program)
{
	program->stopped = true;
	ports_stop(program->ports);
	if (program->probe)
		dpdk_probe_leave(program->probe);
}

void program_close(struct program *program)
{
	if (!program)
		return;

	struct table *listed = &program->collection->dpdk_processes;
	table_remove(listed, table_get(listed, &program->pid, sizeof(pid_t), sizeof(pid_t)));
	ports_close(program->ports);
	family_free(&program->family);
	polls_close(program->polls);
	dpdk_probe_close(program->probe);
	memory_close(&program->memory);
	free(program);
}
