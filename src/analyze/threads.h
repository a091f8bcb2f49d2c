/* Each thread: who it is, and where its time went. */
#pragma once

#include "analyze/profile.h"
#include "analyze/series.h"
#include "base/numbering.h"

struct thread_time {
	uint64_t start_ns; /* in a series */
	uint64_t watched_ns;
	uint64_t running_ns;
	uint64_t runnable_ns;
	/* The running and runnable time of the ticks in which it mostly wanted a CPU. */
	uint64_t working_running_ns;
	uint64_t working_runnable_ns;
	uint64_t awake_ns; /* the ticks in which it never went to sleep */
	uint64_t voluntary_switches;
	uint64_t involuntary_switches;
	uint64_t migrations;
};

#define THREAD_HOT_FUNCTIONS 3

struct hot_function {
	const struct function *function;
	uint64_t amount;
};

struct thread {
	uint64_t tid;
	uint64_t pid;
	const char *name;
	bool selected;
	const struct poller *poller; /* NULL unless it was seen polling a DPDK queue */
	const struct ring *drains;   /* the worst of a pipeline's rings that it does, or NULL */
	bool feeds_slower_stage;

	struct thread_time time;
	ARRAY(struct thread_time) series;
	bool has_runnable, has_migrations;
	uint64_t cpu; /* the last that it ran on */
	uint64_t allowed_cpus;

	uint64_t waits_ns;	 /* that were sampled */
	uint64_t event_waits_ns; /* those of an event loop, or of a server for a client */

	struct weight sampled;
	/* Of the program's own. Unused ones have no function. */
	struct hot_function hottest[THREAD_HOT_FUNCTIONS];
};

struct function_amount {
	struct thread *thread;
	struct hot_function hot;
};

struct threads {
	ARRAY(struct thread *) active; /* those with figures in the selection, busiest first */
	struct table all;
	bool has_pooled_event_waits; /* an older summary does not say whose they were */

	/* Private. */
	ARRAY(struct function_amount) function_amounts;
	struct numbering amount_numbers;
};

/* Finds or adds. A new thread is not selected. */
struct thread *threads_get(struct threads *threads, uint64_t tid);

void threads_add_time(struct thread *thread, const struct record *record,
		      const struct timeline *timeline);
void threads_add_wait(struct thread *thread, const struct stack *stack, uint64_t span_ns);
void threads_add_pooled_wait(struct threads *threads, const struct stack *stack);
void threads_add_samples(struct threads *threads, struct thread *thread,
			 const struct function *function, struct weight weight);
void threads_finish(struct threads *threads);
void threads_free(struct threads *threads);

void thread_time_add(struct thread_time *sum, const struct thread_time *more);

/* Its time in the intervals that lie inside the period. */
struct thread_time thread_time_during(const struct thread *thread, struct period period,
				      const struct timeline *timeline);

/* Shares of the watched time. What they leave of 100% was taken by a hypervisor. */
double thread_running_pct(const struct thread_time *time);
double thread_runnable_pct(const struct thread *thread, const struct thread_time *time);
double thread_blocked_pct(const struct thread_time *time);

/* Of the time in which it wanted a CPU, the share in which it had none. */
static inline double thread_starved_pct(const struct thread_time *time)
{
	return percent(time->runnable_ns, time->running_ns + time->runnable_ns);
}
