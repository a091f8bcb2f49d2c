#include "collect/calls/uprobes/probed.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "collect/calls/ledger.h"
#include "collect/calls/queries.h"
#include "collect/calls/uprobes/crew.h"
#include "probe/lock.h"

/* Listing threads costs about a hundredth of this. */
#define LISTING_NS_PER_THREAD (100 * NS_PER_US)

/* The traps vary by a good part of their own cost. */
#define NOISE_NS 2000

#define X86_BREAKPOINT 0xcc

#define THREADS_NOTE "a new thread's calls count from when it is noticed, some milliseconds in"
#define LATE_NOTE "; it was probed while the program ran, so its first calls may be missing"

struct probed {
	struct probing *probing;
	struct memory memory;
	struct search *search;
	struct ledger *ledger;
	struct crew crew;
	struct table planned; /* addresses */
	size_t planned_events;
	bool *found; /* for each --call */
	uint64_t listing_due_ns;
	bool stopped;
};

static void report_limits(struct collection *collection)
{
	struct error why;

	error_set(&why, ENOTSUP, "uprobes see only the times of a function's two ends");
	error_remedy(&why, "name a suspected callee in a further --call");
	source_unavailable(collection, "slow callees, and counters around calls", 0, &why);
}

int probed_open(struct probed **out, struct probing *probing, pid_t pid, struct search *search,
		struct error *err)
{
	const struct collect_options *options = &probing->collection->options;
	struct probed *probed = alloc_zeroed(1, sizeof(*probed));
	int rc = memory_open(&probed->memory, pid, err) ?: uprobes_available(err);

	probed->probing = probing;
	probed->search = search;
	probed->found = alloc_zeroed(options->calls.count, sizeof(bool));
	probed->crew = (struct crew){ .pid = pid,
				      .board = pairing_new_board(),
				      .closer = &probing->closer,
				      .keeps_arguments = options->call_arguments };
	if (rc < 0) {
		probed_close(probed);
		return rc;
	}
	probed->ledger =
		ledger_open(probing->collection, &(struct ledger_spec){ .pid = pid,
									.board = probed->crew.board,
									.read_ticks = clock_now_ns,
									.tids_are_ours = true,
									.noise_ns = NOISE_NS });
	report_limits(probing->collection);
	*out = probed;
	return 0;
}

static unsigned describe(struct probed *probed, const struct found_function *function,
			 const struct exits *exits, bool is_late)
{
	struct probing *probing = probed->probing;
	uint32_t first_bytes = 0;

	loaded_bytes(search_module_at(probed->search, function->address), function->address,
		     &first_bytes, sizeof(first_bytes));

	struct uprobe_cost cost =
		uprobe_cost(&probing->costs, first_bytes, exits, &probing->closer);
	char *note = alloc_printf("%s%s" THREADS_NOTE "%s", function->note,
				  *function->note ? "; " : "", is_late ? LATE_NOTE : "");
	unsigned number = ledger_add_function(
		probed->ledger, &(struct timed_function_record){ .name = function->name,
								 .module = function->module,
								 .method = CALL_UPROBE,
								 .cost_ps = cost.added_ps,
								 .floor_ps = cost.floor_ps,
								 .note = note });

	free(note);
	return number;
}

/* The kernel runs the file's first instruction for a probe, and would go on inside a hook's jump.
 */
static int refuse_if_hooked(const struct probed *probed, const struct found_function *function,
			    struct error *err)
{
	const struct loaded *module = search_module_at(probed->search, function->address);
	uint8_t in_file, in_memory;

	if (module->object->header.e_machine != EM_X86_64 ||
	    !loaded_bytes(module, function->address, &in_file, 1) ||
	    memory_read(&probed->memory, function->address, &in_memory, 1) < 0 ||
	    in_memory == in_file || in_memory == X86_BREAKPOINT)
		return 0;
	error_set(err, ENOTSUP,
		  "cannot time %s by uprobes: another whystall or another tool has hooked it",
		  function->name);
	error_remedy(err, "wait for that to end; if it was killed, record once without --uprobes");
	return -ENOTSUP;
}

static int plan_function(void *context, const struct found_function *function, bool is_late,
			 struct error *err)
{
	struct probed *probed = context;
	struct uprobe_plan plan = { .path = function->path, .offset = function->offset };

	if (table_find(&probed->planned, &function->address, sizeof(function->address)))
		return 0;

	int rc = exits_find(&plan.exits, probed->search, function, err)
			 ?: refuse_if_hooked(probed, function, err);

	if (rc < 0)
		return rc;
	if (probed->planned_events + uprobe_plan_events(&plan) > CREW_MAX_EVENTS)
		return error_set(err, ENOSPC, "cannot time %s: there is room for only %d uprobes",
				 function->name, CREW_MAX_EVENTS);
	table_get(&probed->planned, &function->address, sizeof(function->address), 0);
	probed->planned_events += uprobe_plan_events(&plan);
	plan.function = describe(probed, function, &plan.exits, is_late);
	*array_push(&probed->crew.plans) = plan;
	return 0;
}

static int add_functions(struct probed *probed, enum hooked_moment moment, struct error *err)
{
	struct collection *collection = probed->probing->collection;
	struct query_plan plan = { collection, probed->crew.pid, probed->search, plan_function,
				   probed };
	int planned = queries_plan(&plan, probed->found, moment == HOOKED_LATE, err);

	if (planned <= 0)
		return planned;
	crew_update(&probed->crew);
	if (crew_is_empty(&probed->crew) && *probed->crew.failure.message) {
		*err = probed->crew.failure;
		return -ENOTSUP;
	}
	writer_put(collection->writer,
		   &(struct record){ .type = RECORD_PROBE,
				     .time_ns = clock_now_ns(),
				     .probe = { .what = "uprobes", .pid = probed->crew.pid } });
	return 0;
}

int probed_add_functions(struct probed *probed, enum hooked_moment moment, struct error *err)
{
	int rc =
		turn_take(&probed->memory, TURN_TO_STOP, err) ?: add_functions(probed, moment, err);

	turn_end(&probed->memory, TURN_TO_STOP);
	return rc;
}

bool probed_has_found(const struct probed *probed, size_t query)
{
	return probed->found[query];
}

void probed_tend(struct probed *probed, uint64_t now_ns)
{
	crew_read(&probed->crew);
	if (!probed->stopped && now_ns >= probed->listing_due_ns)
		probed->listing_due_ns =
			now_ns + crew_update(&probed->crew) * LISTING_NS_PER_THREAD;
}

static void report_shortfalls(const struct probed *probed)
{
	struct collection *collection = probed->probing->collection;
	const struct crew *crew = &probed->crew;
	struct error why;

	if (crew->lost_records) {
		error_set(&why, ENOBUFS,
			  "%" PRIu64
			  " of the uprobes' records were lost, and their calls with them",
			  crew->lost_records);
		error_remedy(&why, "leave whystall a CPU, or mark the code with whystall.h");
		source_unavailable(collection, "exact call counts", crew->pid, &why);
	}
	if (crew->late_threads) {
		error_set(&why, ECHILD,
			  "uprobes are not inherited, and threads were started during the run: "
			  "%" PRIu64,
			  crew->late_threads);
		error_remedy(&why, "attach with -p once they have started");
		source_unavailable(collection, "the first calls of new threads", crew->pid, &why);
	}
	if (crew->was_too_deep) {
		error_set(&why, E2BIG, "return probes nest %d deep, and any uprobes %d deep",
			  RETURN_PROBE_DEPTH, PAIRING_MAX_OPEN);
		source_unavailable(collection, "deeply nested calls", crew->pid, &why);
	}
	if (*crew->failure.message)
		source_unavailable(collection, "the calls of some threads", crew->pid,
				   &crew->failure);
}

static void look_for_later_functions(struct probed *probed)
{
	struct collection *collection = probed->probing->collection;
	struct error why;

	if (memchr(probed->found, false, collection->options.calls.count) &&
	    search_refresh(probed->search) && probed_add_functions(probed, HOOKED_LATE, &why) < 0)
		source_unavailable(collection, "calls in code that was loaded later",
				   probed->crew.pid, &why);
}

bool probed_tick(struct probed *probed, uint64_t now_ns)
{
	if (memory_is_gone(&probed->memory))
		probed_stop(probed);
	crew_read(&probed->crew);
	ledger_tick(probed->ledger, now_ns, probed->stopped);
	report_shortfalls(probed);
	if (!probed->stopped)
		look_for_later_functions(probed);
	return !probed->stopped;
}

void probed_stop(struct probed *probed)
{
	probed->stopped = true;
	crew_dismiss(&probed->crew);
}

void probed_close(struct probed *probed)
{
	if (!probed)
		return;
	probed_stop(probed);
	ledger_close(probed->ledger);
	pairing_free_board(probed->crew.board);
	search_close(probed->search);
	memory_close(&probed->memory);
	table_free(&probed->planned);
	free(probed->found);
	free(probed);
}
