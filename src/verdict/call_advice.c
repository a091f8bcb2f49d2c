#include "verdict/call_advice.h"

#include "base/cpus.h"

struct context {
	struct verdict *verdict;
	const struct report *report;
	const struct timed_function *function; /* NULL for gaps between polls */
	const struct cause_total *total;
	int cpu; /* where most of these calls ran */
};

#define advise(context, ...) say((context)->verdict, __VA_ARGS__)

static const char *setting(const struct context *context, const char *name)
{
	return report_setting(context->report, name) ?: "";
}

static cpu_set_t cpu_setting(const struct context *context, const char *name)
{
	struct error ignored;
	cpu_set_t cpus;

	cpus_parse(&cpus, setting(context, name), &ignored);
	return cpus;
}

static bool covers_cpu(const struct context *context, const char *name)
{
	cpu_set_t cpus = cpu_setting(context, name);

	return CPU_ISSET(context->cpu, &cpus);
}

/* The setting speaks for all timed threads at once, and may date from before they were pinned. */
static bool has_pinned_thread(const struct context *context)
{
	array_each(each, &context->report->threads.active) {
		const struct thread *thread = *each;
		bool is_timed = context->function
					? table_find(&context->function->threads, &thread->tid,
						     sizeof(thread->tid)) != NULL
					: thread->poller != NULL;

		if (is_timed && thread->allowed_cpus == 1 && thread->cpu == (uint64_t)context->cpu)
			return true;
	}
	return false;
}

/* A sentence to end advice about one CPU with, if the thread may wander off it. */
static const char *pinning(const struct context *context)
{
	return strcmp(setting(context, SETTING_PINNED), "0") == 0 && !has_pinned_thread(context)
		       ? advise(context, " The thread is not pinned: use 'taskset -c %d'.",
				context->cpu)
		       : "";
}

static const char *for_timer(const struct context *context)
{
	int cpu = context->cpu;

	if (!report_setting(context->report, SETTING_NOHZ_FULL))
		return "This kernel cannot stop the tick on a busy CPU: that takes one built with "
		       "CONFIG_NO_HZ_FULL, and the thread pinned to a CPU in nohz_full=.";
	if (covers_cpu(context, SETTING_NOHZ_FULL))
		return advise(context,
			      "CPU %d is in nohz_full already, so a second runnable task or an "
			      "armed timer keeps it ticking: move them away.%s",
			      cpu, pinning(context));
	/* The boot CPU keeps time for the others, and cannot stop its tick. */
	if (cpu == 0)
		return "CPU 0 always ticks. Pin the thread to another, and boot with that one in "
		       "nohz_full= and rcu_nocbs=.";
	return advise(
		context,
		"CPU %d is not in nohz_full, so it takes every tick: boot with nohz_full=%d%s.%s",
		cpu, cpu,
		covers_cpu(context, SETTING_RCU_NOCBS) ? "" : advise(context, " rcu_nocbs=%d", cpu),
		pinning(context));
}

static const char *for_irq(const struct context *context)
{
	const char *digits = strpbrk(context->total->culprit, "0123456789");
	long irq = digits ? strtol(digits, NULL, 10) : -1;
	const char *cpus = setting(context, advise(context, SETTING_IRQ_CPUS "%ld", irq));

	if (!*cpus)
		return advise(
			context,
			"Move device interrupts off CPU %d through /proc/irq/N/smp_affinity_list.",
			context->cpu);
	return advise(context,
		      "IRQ %ld may run on CPUs %s. Write a list without CPU %d to "
		      "/proc/irq/%ld/smp_affinity_list, and keep irqbalance from undoing that.",
		      irq, cpus, context->cpu, irq);
}

static const char *for_interrupt(const struct context *context)
{
	return advise(context, "%sThe usual interrupt is the tick. %s",
		      context->report->calls.kernel.traced ? ""
							   : "Record as root to see which it is. ",
		      for_timer(context));
}

static const char *for_nmi(const struct context *context)
{
	if (strcmp(setting(context, SETTING_NMI_WATCHDOG), "1") == 0)
		return "The NMI watchdog is on: 'sysctl kernel.nmi_watchdog=0' turns it off.";
	if (context->report->sampling.event)
		return "Sampling interrupts by NMI: record without -F.";
	return "The NMI watchdog is not on here, so look for a profiler or a monitoring agent that "
	       "samples this CPU.";
}

static const char *for_preempted(const struct context *context)
{
	int cpu = context->cpu;

	if (covers_cpu(context, SETTING_ISOLATED_CPUS))
		return advise(context,
			      "CPU %d is isolated already, so the other task was put there or is "
			      "bound to it: move it, or raise this thread with 'chrt -f'.%s",
			      cpu, pinning(context));
	if (cpu == 0)
		return "CPU 0 does the kernel's housekeeping. Pin the thread to another and "
		       "reserve "
		       "that with a cpuset or isolcpus=, or raise the thread with 'chrt -f'.";
	return advise(context,
		      "CPU %d is not isolated, so any task may run there: reserve it with a cpuset "
		      "or isolcpus=%d, or raise this thread with 'chrt -f'.%s",
		      cpu, cpu, pinning(context));
}

static const char *for_throttled(const struct context *context)
{
	const char *group = setting(context, SETTING_CGROUP);

	if (!*group)
		return "Raise or remove the CPU quota of its cgroup.";
	return advise(context, "Its cgroup %s has the CPU quota '%s': raise or remove it.", group,
		      setting(context, SETTING_CPU_MAX));
}

/* The enabled C-state that takes longest to leave, as a sentence, if it takes noticeably long. */
static const char *deep_sleep(const struct context *context)
{
	const char *states = setting(context, SETTING_IDLE_STATES);
	const char *deepest = strrchr(states, ' ') ? strrchr(states, ' ') + 1 : states;
	const char *colon = strrchr(deepest, ':');
	long exit_us = colon ? strtol(colon + 1, NULL, 10) : 0;

	if (exit_us < DEEP_SLEEP_EXIT_US)
		return "";
	return advise(context,
		      " An idle CPU may enter %.*s here, which empties caches and takes %ld us to "
		      "leave: 'cpupower idle-set -D %d' forbids that.",
		      (int)(colon - deepest), deepest, exit_us, DEEP_SLEEP_EXIT_US);
}

static const char *for_blocked(const struct context *context)
{
	return advise(context,
		      "Take the lock or the blocking call out of this path, or shorten what it "
		      "waits for.%s",
		      deep_sleep(context));
}

static const char *for_page_fault(const struct context *context)
{
	double locked = strtod(setting(context, SETTING_LOCKED_BYTES), NULL);
	const char *huge = strcmp(setting(context, SETTING_HUGE_PAGES), "always") == 0
				   ? " Transparent huge pages are always on here, which makes some "
				     "faults far longer."
				   : "";

	if (locked > 0)
		return advise(context,
			      "The program locks %s already, but not these pages: map and touch "
			      "them before the hot path.%s",
			      units_scaled(locked, "B").text, huge);
	return advise(context,
		      "The program locks no memory: call mlockall(MCL_CURRENT | MCL_FUTURE), and "
		      "allocate and touch buffers before the hot path.%s",
		      huge);
}

static const char *for_cold(const struct context *context)
{
	return advise(context,
		      "Confirm it by keeping the function warm: make a dummy call every %s while "
		      "idle, and these slow calls should go.%s",
		      units_time(context->function->cold_gap_ns / 4).text, deep_sleep(context));
}

static const char *for_frequency(const struct context *context)
{
	const char *governor = setting(context, SETTING_GOVERNOR);

	if (*governor && strcmp(governor, "performance") != 0)
		return advise(context,
			      "The governor is '%s': try 'cpupower frequency-set -g performance'.",
			      governor);
	return "Check the processor's temperature and power limits, and for wide vector "
	       "instructions on this core.";
}

static const char *for_callee(const struct context *context)
{
	return advise(
		context,
		"Take %s off this path, or time it too with another --call to see what it does.",
		*context->total->culprit ? context->total->culprit : "that callee");
}

static const char *for_unexplained(const struct context *context)
{
	if (!context->function)
		return advise(
			context,
			"A spin lock%s look alike from outside: time the suspects with --call%s.",
			context->report->machine.virtual_machine
				? ", slow work in the loop and the hypervisor"
				: " and slow work in the loop",
			context->report->calls.kernel.traced ? "" : ", as root");
	if (!context->report->calls.kernel.traced)
		return "Most system calls cannot be seen without the kernel's tracepoints: record "
		       "as "
		       "root.";
	return advise(context,
		      "Nothing was seen inside them. Cache misses, a spin lock%s look alike from "
		      "outside: time the function's callees with more --call options%s.",
		      context->report->machine.virtual_machine ? " and the hypervisor"
							       : " and a slow path",
		      context->function->counters.count
			      ? ""
			      : ", or record where hardware counters work");
}

const char *call_advice(struct verdict *verdict, const struct report *report,
			const struct timed_function *function, const struct cause_total *total)
{
	static const struct {
		const char *(*tailor)(const struct context *);
		const char *fixed;
		bool names_cpu;
	} advice[CAUSE_COUNT] = {
		[CAUSE_UNEXPLAINED] = { .tailor = for_unexplained },
		[CAUSE_TIMER] = { .tailor = for_timer, .names_cpu = true },
		[CAUSE_IRQ] = { .tailor = for_irq, .names_cpu = true },
		[CAUSE_IPI] = { .fixed = "Other CPUs send these, most often to flush TLBs: avoid "
					 "munmap, mprotect and madvise in the program's other "
					 "threads." },
		[CAUSE_SOFTIRQ] = { .fixed =
					    "A softirq runs on the CPU that raised it: move the "
					    "device's IRQ, or steer the work elsewhere with RPS." },
		[CAUSE_NMI] = { .tailor = for_nmi },
		[CAUSE_SMI] = { .fixed = "The firmware takes the CPU: choose its low-latency "
					 "profile, and turn off its power and error monitoring and "
					 "legacy USB." },
		[CAUSE_INTERRUPT] = { .tailor = for_interrupt, .names_cpu = true },
		[CAUSE_PREEMPTED] = { .tailor = for_preempted, .names_cpu = true },
		[CAUSE_THROTTLED] = { .tailor = for_throttled },
		[CAUSE_BLOCKED] = { .tailor = for_blocked },
		[CAUSE_PAGE_FAULT] = { .tailor = for_page_fault },
		[CAUSE_SYSCALL] = { .fixed = "Make that system call ahead of time, in batches, or "
					     "on another thread." },
		[CAUSE_SIGNAL] = { .fixed = "Block the signal in this thread with pthread_sigmask, "
					    "so that another handles it." },
		[CAUSE_COLD] = { .tailor = for_cold },
		[CAUSE_FREQUENCY] = { .tailor = for_frequency },
		[CAUSE_CALLEE] = { .tailor = for_callee },
		[CAUSE_PLATFORM] = { .fixed = "The time went below the kernel, to a hypervisor or "
					      "firmware: use dedicated CPUs or bare metal." },
	};
	struct context context = { verdict, report, function, total, total->cpu };

	if (advice[total->cause].names_cpu && context.cpu == CAUSE_NO_CPU)
		return "Which CPU they ran on was not recorded. Pin the thread to one with "
		       "'taskset', and keep other tasks, IRQs and the tick off it.";
	return advice[total->cause].fixed ?: advice[total->cause].tailor(&context);
}
