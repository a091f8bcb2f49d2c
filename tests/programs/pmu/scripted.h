/*
 * A preloaded library that plays the part of the kernel's PMU drivers; tests/pmu writes its script.
 *
 * Each scripted event stands on a real software event of the same thread, which supplies the
 * descriptor, the ring, inheritance, enable_on_exec and the time for which the thread ran. An event
 * of a whole CPU stands on a dummy of our own process and follows the wall clock. A count is that
 * time, times the group's share of the counters, times the script's rate.
 */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "../preload.h"

#define MAX_CPUS CPU_SETSIZE
#define MAX_FDS 65536
#define MAX_MEMBERS 64
#define NAME_BYTES 64

enum pmu_kind {
	CORE,
	UNCORE,
	MSR,
	SAMPLER
};
enum honesty {
	HONEST,
	ALL_ZERO,
	ALL_EQUAL,
	NEVER_RUNS
};

/* The events whose config & mask lies in [first, last], and what the rule gives them. */
struct rule {
	uint64_t mask, first, last, value;
};

struct rules {
	struct rule *items;
	size_t count;
};

struct rate {
	uint64_t config, config1;
	cpu_set_t cpus;
	bool any_config, any_config1;
	double from_s, per_s;
};

/* What an event's samples say when they land in a stretch of code. */
struct spot {
	uint64_t config, start, size, address, source;
	double per_s;
};

struct pmu {
	char name[NAME_BYTES];
	uint32_t type;
	enum pmu_kind kind;
	enum honesty honesty;
	cpu_set_t cpus;
	uint64_t config_bits, config1_bits;
	uint64_t watchdog_counters; /* where the NMI watchdog's event fits; 0 without it */
	int max_precise, refusal;
	bool has_slots, loads_need_aux;
	double task_share;	/* of a thread's time, on this kind of core */
	struct rules generic;	/* type << 32 | config, to the PMU's own config */
	struct rules counters;	/* the counters that an event fits, as bits; first match wins */
	struct rules registers; /* how many different config1 these events can have at once */
	struct rate *rates;	/* the last match wins */
	size_t rate_count;
	struct spot *spots;
	size_t spot_count;
};

struct script {
	char *log_path;
	struct pmu *pmus;
	size_t pmu_count;
	uint64_t real_types;
	cpu_set_t real_cpus, cpus;
	int socket_cpu[MAX_CPUS]; /* the first CPU of each CPU's socket */
	bool privileged, threads_always_run, has_spots;
};

struct event {
	struct perf_event_attr attr;
	int fd, cpu;
	pid_t tid;
	const struct pmu *pmu; /* NULL for the kernel's own events */
	uint64_t config;       /* as the PMU sees it */
	bool enabled;
	double count;
	struct event *leader, *next_member;

	/* Of a leader only. */
	double share, enabled_ns, running_ns;
	double first_enabled_s, seen_s;
	uint64_t seen_enabled_ns, seen_running_ns;
};

extern struct script script;
extern struct event *events[MAX_FDS];
extern int fd_limit; /* no event's descriptor is this high */

static inline bool has_bit(uint64_t bits, long bit)
{
	return bit >= 0 && bit < 64 && bits >> bit & 1;
}

static inline int first_cpu(const cpu_set_t *cpus)
{
	int cpu = 0;

	while (!CPU_ISSET(cpu, cpus))
		cpu++;
	return cpu;
}

/* script.c */
void script_read(const char *path);
bool rule_matches(const struct rule *rule, uint64_t config);
const struct rule *rule_find(const struct rules *rules, uint64_t config);

/* rules.c: sets the event's PMU and config. Returns 0, or the errno that the kernel would give. */
int event_admit(struct event *event);

/* schedule.c */
bool group_fits_alone(const struct event *leader, const struct event *newcomer);
const struct event *group_first_scripted(const struct event *leader);
bool groups_meet(const struct event *a, const struct event *b);
double group_share(const struct event *leader);

/* count.c */
double now_s(void);
double event_rate(const struct event *event, double at_s);
void group_advance(struct event *leader);
ssize_t event_read(struct event *event, void *buffer, size_t size);

/* locked.c: false if the kernel would refuse a user so large a ring. */
bool ring_can_be_locked(size_t bytes);
void ring_locked(const void *address, size_t bytes);
void ring_unlocked(const void *address);

/* samples.c */
void samples_note(const struct event *event);
