/* The records of what the kernel did to a thread, and of settings. record.h has their rules. */
#pragma once

#include <stdint.h>

enum kernel_event_kind {
	KERNEL_TIMER = 0,
	KERNEL_IRQ = 1,
	KERNEL_IPI = 2,
	KERNEL_SOFTIRQ = 3,
	KERNEL_NMI = 4,
	KERNEL_PREEMPTED = 5,
	KERNEL_THROTTLED = 6,
	KERNEL_BLOCKED = 7,
	KERNEL_PAGE_FAULT = 8,
	KERNEL_SYSCALL = 9,
	KERNEL_SIGNAL = 10,
	KERNEL_KIND_COUNT
};

#define KERNEL_BIT(kind) (1u << (kind))
#define KERNEL_SWITCH_KINDS \
	(KERNEL_BIT(KERNEL_PREEMPTED) | KERNEL_BIT(KERNEL_THROTTLED) | KERNEL_BIT(KERNEL_BLOCKED))

/*
 * What could be seen of one slow interval of a thread's time, such as a slow call, whose time and
 * span it has. An interval without one was not watched.
 */
struct kernel_view_record {
	uint64_t id; /* unique in the recording, from 1 */
	uint64_t tid;
	uint64_t complete_kinds; /* by KERNEL_BIT: those of which no event can have been missed */
	uint64_t lost_events;	 /* on any thread, since the previous view */
	uint64_t gap_taken_ns;	 /* of the gap before it, what interrupts and other tasks took */
	/* From the nearest readings of the processor's counters on either side. */
	uint64_t window_ns; /* between the readings; 0 if there were none */
	uint64_t smis;
	uint64_t speed_permille; /* actual cycles to nominal ones; 0 if not counted */
	uint64_t usual_speed_permille;
};

enum kernel_event_flag {
	KERNEL_EVENT_NESTED = 1 << 0,	/* the thread was already in the kernel */
	KERNEL_EVENT_INFERRED = 1 << 1, /* it happened, but its kind is a deduction */
	KERNEL_EVENT_GUESSED = 1 << 2,	/* its culprit is only the likeliest */
};

/* The span runs from the handler's start to its end: entering and leaving the kernel is extra. */
struct kernel_event_record {
	uint64_t view;
	uint64_t kind;
	uint64_t flags;
	uint64_t count;	     /* above 1 for the sum of events too many to keep singly */
	uint64_t own_ns;     /* without the events nested in it */
	const char *culprit; /* the task, IRQ, system call, mapping or signal; may be empty */
	const char *detail;  /* what varies from one time to the next, such as an address */
	/* Of the thread's events of this kind (or this system call) so far: */
	uint64_t occurrences;
	uint64_t usual_ns;
};

/*
 * A poller went this long without polling. The span holds the gap and a few usual polls: it lies
 * between two of the probe's readings of the clock.
 */
struct gap_record {
	uint64_t tid;
	uint64_t gap_ns;
	uint64_t cpu_plus_one; /* where the thread was at the next tick */
};

/* Another thread of the program was on a CPU during a gap, whose time and span this has. */
struct bystander_record {
	uint64_t poller_tid;
	uint64_t tid;
	uint64_t running_ns;
};

/* Description, keyed by name. A setting that could not be read has no record. */
struct setting_record {
	const char *name;
	const char *value;
};

/* Lists of CPUs such as "2-5,8", which are empty for none. */
#define SETTING_ISOLATED_CPUS "isolcpus"
#define SETTING_NOHZ_FULL "nohz_full" /* absent if the kernel was built without it */
#define SETTING_RCU_NOCBS "rcu_nocbs"
#define SETTING_TARGET_CPUS "target.cpus" /* where its timed threads may run */
/* Followed by an IRQ's number, for each IRQ that met a slow interval. Its culprit is "IRQ 24 (x)".
 */
#define SETTING_IRQ_CPUS "irq.cpus."

#define SETTING_TICK_HZ "tick_hz"
#define SETTING_NMI_WATCHDOG "nmi_watchdog"	  /* 0 or 1 */
#define SETTING_HUGE_PAGES "transparent_hugepage" /* always, madvise or never */
#define SETTING_PINNED "target.pinned"		  /* 1 if each timed thread has one CPU, or 0 */
#define SETTING_LOCKED_BYTES "target.locked_bytes"
#define SETTING_CGROUP "target.cgroup"	 /* the folder of the one with the quota, if any */
#define SETTING_CPU_MAX "target.cpu_max" /* "QUOTA PERIOD" in microseconds, or "max" */

/* Of the first of the target's CPUs. */
#define SETTING_IDLE_STATES \
	"idle_states" /* those enabled, with exit latency in us: "C1:2 C6:170" */
#define SETTING_GOVERNOR "governor"
