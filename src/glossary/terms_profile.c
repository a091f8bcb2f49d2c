#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "running", "cpu_pct",
	  "The share of a thread's time that it spent on a CPU. A thread that polls always reads "
	  "100%, whatever its load.",
	  NULL },
	{ "runnable", NULL,
	  "The share of a thread's time in which it was ready to run, but waited for a CPU.",
	  "Give it a CPU of its own, and check for a CPU quota." },
	{ "blocked", NULL, "The share of a thread's time that it slept.",
	  "The table of waits shows where." },
	{ "switches", "voluntary_switches|involuntary_switches|context-switches|cs",
	  "The times that a thread left its CPU: voluntary ones to sleep, involuntary ones because "
	  "another task took it.",
	  NULL },
	{ "migrations", "cpu-migrations",
	  "The times that a thread moved to another CPU, and so lost its warm caches.",
	  "Pin it with taskset." },
	{ "sample", "samples|frequency_hz",
	  "One look at the stack of a running thread. They are taken at a steady rate, so a "
	  "function's share of them is its share of the CPU time.",
	  NULL },
	{ "self", "self_samples|weights",
	  "A function's share of the CPU time without that of the functions it calls.", NULL },
	{ "total", "total_samples",
	  "A function's share of the CPU time with that of the functions it calls. Recursion "
	  "counts once.",
	  NULL },
	{ "callers", "call_tree|stack",
	  "The functions that a function was called from, with its time under each.", NULL },
	{ "inlined", NULL,
	  "The compiler copied the function into its callers. Debug information still tells its "
	  "time apart.",
	  NULL },
	{ "lost samples", NULL,
	  "Samples that found the kernel's ring or the collector's queue full.", "Lower -F." },
	{ "truncated stacks", "truncated|cut short",
	  "Stacks that could not be followed to the thread's start, because they were deeper than "
	  "the copy that a sample takes, held a page that was never touched, or lacked unwinding "
	  "tables.",
	  NULL },
	{ "covered", NULL,
	  "The share of a program's CPU time that its samples stand for. The rest was in the "
	  "kernel, or in tasks too brief to sample.",
	  "Record as root." },
	{ "waits", "wait|wait_call",
	  "The stacks at which threads slept, with the time spent at each.", NULL },
	{ "watched", NULL, "How long a thread was there to be measured.", NULL },
	{ "probe",
	  "probes|cost|stopped|stopped_tid|whystall_hook|whystall_count_calls|whystall_rx_burst",
	  "Code that whystall wrote into the target to count polls or time calls, with what it "
	  "adds to each and how long a thread was stopped to put it there.",
	  "--no-probes forbids it." },
	{ "interval", "time",
	  "One step of a series over time. A report cuts its range into at most about 100.", NULL },
};

const struct subject profile_terms = { "Threads and profiles", terms, LENGTH(terms) };
