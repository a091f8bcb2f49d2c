/* The audit of how a dataplane is set up. Each kind of fault is one finding, however many have it.
 */
#pragma once

#include "analyze/setup.h"
#include "verdict/rules.h"

/* cores.c */
rule audit_shared_cpus, audit_contended_cpus, audit_siblings, audit_pinning;
/* isolation.c */
rule audit_isolation, audit_device_irqs;
/* pages.c */
rule audit_pool_pages;
/* power.c */
rule audit_governor, audit_idle_states;

/* The gist is its few words in a summary. */
struct finding *setup_finding(struct verdict *verdict, const char *id, enum severity severity,
			      const char *gist);

/* The CPUs that pollers are pinned to; and those with their SMT siblings. */
cpu_set_t poller_cpus(const struct setup *setup);
cpu_set_t poller_cores(const struct report *report);

/* Takes the second set out of the first. */
void cpus_remove(cpu_set_t *cpus, const cpu_set_t *unwanted);

/* "2-5,8" */
const char *say_cpu_list(struct verdict *verdict, const cpu_set_t *cpus);
/* "CPU 2" or "CPUs 2-5" */
const char *say_cpus(struct verdict *verdict, const cpu_set_t *cpus);
