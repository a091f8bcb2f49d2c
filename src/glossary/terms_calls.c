#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "slow call", "outlier|outliers_dropped|threshold|over|slow|usual",
	  "A timed call that took longer than the threshold, which adapts to the function unless "
	  "--threshold sets it. Each is kept with its cause, up to a limit.",
	  NULL },
	{ "percentile", "p#|max|mean",
	  "p99 is the duration that 99% of the calls stay within, p999 the same for 99.9%, and so "
	  "on. Every call is counted.",
	  NULL },
	{ "floor", NULL, "What the timing of an empty function reads.", NULL },
	{ "gap", "cold_gap", "The time since the thread's previous call of the function.", NULL },
	{ "beat", "period|kernel_tick",
	  "Slow calls that recur at a fixed period, such as that of the kernel's tick.", NULL },
	{ "lost", "time lost|rank",
	  "The time that slow calls took beyond the function's usual duration. Causes are ranked "
	  "by it.",
	  NULL },
	{ "cause", "culprit",
	  "Why a call was slow, and the task, IRQ, system call or callee behind that.", NULL },
	{ "handler", "entry_exit|own",
	  "The measured time in the kernel's handler. Entering and leaving the kernel is extra, "
	  "and is estimated.",
	  NULL },
	{ "timer", NULL, "As a cause: the timer interrupt.", "Boot with nohz_full for that CPU." },
	{ "irq", NULL, "As a cause: a device's interrupt.", "Move the IRQ to another CPU." },
	{ "ipi", NULL, "As a cause: an interrupt from another CPU, such as a TLB flush.",
	  "Avoid unmapping memory in any thread of the process." },
	{ "softirq", NULL, "As a cause: deferred kernel work, such as receiving packets.",
	  "Move the IRQ that raises it." },
	{ "nmi", NULL, "As a cause: a non-maskable interrupt, from the watchdog or a profiler.",
	  NULL },
	{ "smi", NULL, "As a cause: the firmware stopped every CPU, unseen by the kernel.",
	  "Choose the BIOS's low-latency profile." },
	{ "interrupt", NULL, "As a cause: an interrupt whose kind could not be seen.",
	  "Record as root." },
	{ "preempted", NULL, "As a cause: another task took the CPU.", "Isolate the CPU." },
	{ "throttled", NULL, "As a cause: the cgroup had used up its CPU quota.",
	  "Raise or remove the quota." },
	{ "page-fault", "page-faults|minor-faults|major-faults",
	  "The first touch of a page, or a page that had to be read in.",
	  "Touch and lock memory at start-up." },
	{ "syscall", NULL, "As a cause: a system call.", NULL },
	{ "signal", NULL, "As a cause: a signal's handler ran inside the call.", NULL },
	{ "cold", NULL,
	  "As a cause: the call followed a long gap, in which caches and predictors went cold.",
	  "Keep the path warm with dummy work." },
	{ "frequency", NULL, "As a cause: the core ran slower than usual.",
	  "Use the performance governor." },
	{ "callee", NULL, "As a cause: a function that it seldom calls took the time.", NULL },
	{ "platform", NULL,
	  "As a cause: time passed, but few cycles were counted and the kernel did nothing.",
	  "Suspect firmware or the hypervisor." },
	{ "unexplained", NULL,
	  "As a cause: nothing that was watched accounts for the time. A hypervisor's pause, a "
	  "spin lock and a slow path all look alike.",
	  NULL },
	{ "index", NULL, "Which of its thread's calls of the function a slow one was, from 0.",
	  NULL },
	{ "stack arguments", "stack_argument_bytes",
	  "How much of the caller's stack is copied for a timed function, for arguments that do "
	  "not fit in registers.",
	  NULL },
};

const struct subject call_terms = { "Slow calls", terms, LENGTH(terms) };
