/* Pairs marks into events, and keeps each thread's latest until we know which of them matter. */
#pragma once

#include "base/array.h"
#include "base/table.h"
#include "collect/kernel/mark.h"

struct past_event {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t own_ns;
	uint64_t occurrences;
	uint64_t usual_ns;
	const char *name; /* may be NULL; lasts as long as the history */
	uint64_t address; /* of a fault */
	uint64_t instruction;
	int32_t number; /* as in a mark; for a sleep its system call, or NO_SYSCALL */
	int32_t waker;	/* 0 if not known */
	uint8_t kind;
	uint8_t flags;
	bool left_cpu_idle;
};

#define NO_SYSCALL (-1)

/* The processor's counters, as they have run for one thread. */
struct reading {
	uint64_t time_ns;
	uint64_t smis;
	uint64_t actual_cycles;
	uint64_t nominal_cycles;
};

struct habit {
	uint64_t occurrences;
	uint64_t usual_ns;
};

struct open_event {
	struct past_event event; /* start_ns is 0 if there is none */
	uint64_t accounted_ns;	 /* the thread's, when it began */
};

struct thread_history {
	pid_t pid;
	pid_t tid;
	uint64_t whole_from_ns; /* nothing since has been forgotten or gone unwatched */
	uint64_t ended_ns;
	unsigned unwatched_kinds;	 /* by KERNEL_BIT: those that its tap leaves out */
	ARRAY(struct past_event) events; /* in order of their end */
	ARRAY(struct reading) readings;

	/* Private. */
	struct open_event open[KERNEL_KIND_COUNT];
	struct open_event away; /* off the CPU */
	uint64_t woken_ns;
	uint64_t accounted_ns; /* the total of its events' own time */
	struct habit habits[KERNEL_KIND_COUNT];
	struct table syscall_habits;
};

struct time_span {
	uint64_t start_ns;
	uint64_t end_ns;
};

/* A zeroed one is empty. */
struct history {
	struct table threads;
	struct table names;
	ARRAY(struct time_span) losses;
	size_t event_count;
};

/* A thread's marks must come in order of time. Those before its MARK_BEGIN are ignored. */
void history_add(struct history *history, const struct mark *mark);
void history_add_reading(struct history *history, pid_t tid, const struct reading *reading);

/* The thread has a new tap from the mark's time. One that is not running is taken to be asleep. */
void history_resume(struct history *history, const struct mark *mark, unsigned unwatched_kinds,
		    bool is_running);

/* Marks of any thread may be missing from this span. */
void history_add_loss(struct history *history, struct time_span span);

/* Marks were lost just before the next, so what is open may have ended unseen. */
void history_break(struct history *history);

struct thread_history *history_thread(const struct history *history, pid_t tid);

/* When it left its CPU, or 0 if it is on one. */
uint64_t history_away_since_ns(const struct thread_history *thread);
bool history_is_whole(const struct history *history, const struct thread_history *thread,
		      struct time_span span);

/* Forgets what is old, or more if there is too much. */
void history_trim(struct history *history, uint64_t now_ns);
void history_free(struct history *history);
