#include "collect/sampler/plan.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/perf/decode.h"
#include "collect/sampler/cost.h"
#include "collect/sampler/sampler.h"
#include "symbols/registers.h"

/* Rates are prime, so as not to keep step with a program's own timers. */
#define ORDINARY_HZ 997
#define UNKNOWN_COST_HZ 97
#define LOWEST_FITTED_HZ 11
#define POLLER_BUDGET_NS_PER_S (2 * NS_PER_MS)
/* With counters, a poller's budget is split so between the main event and those for figures. */
#define MAIN_TO_LEAVES 3
#define ORDINARY_LEAF_BUDGET_NS_PER_S (5 * NS_PER_MS)

#define HIGHEST_TIMER_HZ 100000
#define ASSUMED_CYCLES_PER_NS 2

#define RING_HOLDS_MS 125
#define SMALLEST_RING_BYTES ((size_t)1024 * 1024)
#define LARGEST_RING_BYTES (8 * SMALLEST_RING_BYTES)

static bool is_prime(unsigned number)
{
	for (unsigned divisor = 2; divisor * divisor <= number; divisor++) {
		if (number % divisor == 0)
			return false;
	}
	return true;
}

unsigned plan_fit_hz(uint64_t sample_cost_ns)
{
	if (sample_cost_ns == 0)
		return UNKNOWN_COST_HZ;

	unsigned hz = MIN(POLLER_BUDGET_NS_PER_S / sample_cost_ns, ORDINARY_HZ);

	while (!is_prime(hz))
		hz--;
	return MAX(hz, LOWEST_FITTED_HZ);
}

unsigned plan_leaves_per_s(const struct plan *plan, unsigned hz, bool may_poll)
{
	if (!plan->leaf_cost_ns)
		return hz / MAIN_TO_LEAVES;

	uint64_t budget_ns =
		may_poll ? hz * MAX(plan->sample_cost_ns, plan->leaf_cost_ns) / MAIN_TO_LEAVES
			 : hz * ORDINARY_LEAF_BUDGET_NS_PER_S / ORDINARY_HZ;

	return budget_ns / plan->leaf_cost_ns;
}

void plan_ask_for_stacks(const struct plan *plan, struct perf_event_attr *attr,
			 unsigned stack_bytes)
{
	attr->sample_type |= PERF_STACK_FIELDS;
	attr->sample_regs_user = REGISTERS_PERF_MASK;
	attr->sample_stack_user = stack_bytes;
	attr->exclude_kernel = !plan->kernel;
	attr->exclude_callchain_kernel = !plan->kernel;
	attr->exclude_callchain_user = 1;
}

static struct perf_event_attr describe_samples(const struct plan *plan, unsigned stack_bytes)
{
	struct perf_event_attr attr =
		plan->cycles ? perf_event_describe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
			     : perf_event_describe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	plan_ask_for_stacks(plan, &attr, stack_bytes);
	return attr;
}

static struct perf_event_attr describe_gear(const struct plan *plan, struct setting setting)
{
	struct perf_event_attr attr = describe_samples(plan, setting.stack_bytes);

	attr.freq = plan->cycles;
	if (attr.freq)
		attr.sample_freq = setting.hz;
	else
		attr.sample_period = NS_PER_S / setting.hz;
	attr.pinned = plan->pinned;
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.task = 1;
	attr.ksymbol = plan->kernel;
	return attr;
}

static int try_clock(const struct plan *plan, struct error *err)
{
	struct perf_event_attr attr = describe_gear(plan, (struct setting){ .hz = 1 });
	int fd = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, err);

	return fd < 0 ? fd : close(fd);
}

static int choose_scope(struct plan *plan, struct collection *collection, struct error *err)
{
	struct error why;

	plan->kernel = true;
	if (try_clock(plan, &why) == 0)
		return 0;
	plan->kernel = false;

	int result = try_clock(plan, err);
	if (result == 0) {
		struct error refusal = why;

		error_set(&why, EACCES, "%s, so time in the kernel is left out of the profile",
			  refusal.message);
		error_remedy(&why, "%s", refusal.remedy);
		source_unavailable(collection, WHAT_KERNEL_STACKS, 0, &why);
	}
	return result;
}

static int measure(struct plan *plan, struct error *err)
{
	struct perf_event_attr attr = describe_samples(plan, COST_STACK_BYTES);

	attr.sample_period = COST_PERIOD_NS * (plan->cycles ? ASSUMED_CYCLES_PER_NS : 1);
	return cost_measure(&attr, &plan->sample_cost_ns, err);
}

static void measure_leaves(struct plan *plan)
{
	struct perf_event_attr attr =
		perf_event_describe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct error ignored;

	perf_ask_for_leaves(&attr);
	attr.exclude_kernel = !plan->kernel;
	attr.sample_period = (uint64_t)COST_PERIOD_NS * ASSUMED_CYCLES_PER_NS;
	cost_measure(&attr, &plan->leaf_cost_ns, &ignored);
	plan->leaf_cost_ns = plan->leaf_cost_ns ?: plan->sample_cost_ns;
}

/* Some hypervisors let the counter be opened and never advance it, so it has to be seen firing. */
static bool cycles_work(struct plan *plan, struct collection *collection)
{
	struct error why;

	plan->cycles = true;
	int result = measure(plan, &why);
	if (result == 0)
		return true;

	if (result == -ENOENT || result == -ENODEV)
		error_set(&why, ENOENT, "this machine offers no hardware counters");
	else if (result == -EOPNOTSUPP || result == -ENODATA)
		error_set(&why, ENOENT, "this machine's cycle counter cannot raise samples");
	error_set(&why, ENOENT, "%s, so a timer takes the samples", why.message);
	error_remedy(&why, "in a virtual machine, have the host expose the PMU");
	source_unavailable(collection, WHAT_CYCLES, 0, &why);
	return false;
}

static unsigned allowed_hz(struct collection *collection, unsigned hz)
{
	unsigned highest = perf_highest_rate();
	struct error why;

	highest = MAX(1, MIN(highest, HIGHEST_TIMER_HZ));
	if (hz <= highest)
		return hz;
	if (collection->options.sample_hz == SAMPLE_HZ_AUTOMATIC)
		return highest;

	error_set(&why, ERANGE, "%u Hz is more than the kernel allows, so the rate is %u Hz", hz,
		  highest);
	if (hz <= HIGHEST_TIMER_HZ)
		error_remedy(&why, "sudo sysctl kernel.perf_event_max_sample_rate=%u", hz);
	source_unavailable(collection, WHAT_RATE, 0, &why);
	return highest;
}

static void choose_rates(struct plan *plan, struct collection *collection)
{
	if (collection->options.sample_hz != SAMPLE_HZ_AUTOMATIC) {
		plan->first_hz = allowed_hz(collection, collection->options.sample_hz);
		plan->polling_hz = plan->first_hz;
		return;
	}

	uint64_t cost_ns =
		plan->sample_cost_ns + (plan->counters ? plan->sample_cost_ns / MAIN_TO_LEAVES : 0);

	plan->polling_hz = allowed_hz(collection, plan_fit_hz(cost_ns));
	plan->first_hz =
		plan_may_poll(collection) ? plan->polling_hz : allowed_hz(collection, ORDINARY_HZ);
}

static void choose_gears(struct plan *plan)
{
	bool two_rates = plan->first_hz != plan->polling_hz;
	struct setting *gear = plan->gears;

	*gear++ = (struct setting){ plan->first_hz, DEEP_STACK_BYTES };
	if (two_rates) {
		*gear++ = (struct setting){ plan->polling_hz, DEEP_STACK_BYTES };
		*gear++ = (struct setting){ plan->polling_hz, SHALLOW_STACK_BYTES };
	}
	*gear++ = (struct setting){ plan->first_hz, SHALLOW_STACK_BYTES };
	plan->gear_count = gear - plan->gears;
}

int plan_make(struct plan *plan, struct collection *collection, bool try_cycles, struct error *err)
{
	*plan = (struct plan){ .counters = plan->counters, .leaf_cost_ns = plan->leaf_cost_ns };

	int result = choose_scope(plan, collection, err);
	if (result < 0)
		return result;

	if (!try_cycles || !cycles_work(plan, collection)) {
		plan->cycles = false;
		/* A cost that cannot be measured stays unknown, and sampling goes ahead. */
		(void)measure(plan, err);
	} else {
		plan->counters = true;
		measure_leaves(plan);
	}
	plan->pinned = plan->cycles && !collection->options.calls.count;
	choose_rates(plan, collection);
	choose_gears(plan);
	return 0;
}

struct perf_watch_options plan_watch_options(const struct plan *plan)
{
	struct perf_watch_options options = {
		.gears.count = plan->gear_count,
		.ring_bytes = SMALLEST_RING_BYTES,
	};
	size_t wanted_bytes = (size_t)plan->first_hz * DEEP_STACK_BYTES * RING_HOLDS_MS / 1000;

	while (options.ring_bytes < MIN(wanted_bytes, LARGEST_RING_BYTES))
		options.ring_bytes *= 2;
	for (size_t gear = 0; gear < plan->gear_count; gear++)
		options.gears.attrs[gear] = describe_gear(plan, plan->gears[gear]);
	return options;
}
