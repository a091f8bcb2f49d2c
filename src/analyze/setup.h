/* The threads that poll, and how their CPUs are set up. */
#pragma once

#include <sched.h>

#include "analyze/analysis.h"
#include "analyze/threads.h"

struct cpu_setup {
	struct cpu_setup_record is;
	ARRAY(struct cpu_irq_record) irqs; /* the busiest first */
	double irqs_per_s;		   /* NAN if they were not counted */
};

struct seated_poller {
	const struct thread *thread;
	const struct cpu_setup *cpu; /* NULL unless it is pinned, and that was described */
	bool is_pinned;
	bool spins;					  /* and never lets its CPU go idle */
	const struct seated_poller *same_cpu, *same_core; /* another that is there at the time */
	const struct cpu_setup *busiest_sibling;	  /* NULL without SMT */
};

struct setup {
	ARRAY(struct seated_poller) pollers; /* in order of CPU */
	struct table cpus;		     /* of struct cpu_setup, by number */
	cpu_set_t booted_isolated;	     /* by isolcpus= */
	cpu_set_t isolated;		     /* by that, or by a cpuset partition */
	cpu_set_t tickless, without_rcu;
	bool can_be_tickless; /* the kernel was built for it */
	bool is_check;	      /* nothing else was measured */
};

extern const struct analysis setup_analysis;

static inline double cpu_setup_busy_pct(const struct cpu_setup *cpu)
{
	return cpu ? share_pct(cpu->is.busy_ns, cpu->is.watched_ns) : NAN;
}

static inline double irq_per_s(const struct cpu_irq_record *irq)
{
	return irq->count ? per_second(irq->count, irq->watched_ns) : 0;
}
