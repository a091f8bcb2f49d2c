/* One run of `record`: start the target or find it, collect until something ends it, clean up. */
#pragma once

#include "collect/collector.h"
#include "collect/launch.h"
#include "live/keep/keeper.h"
#include "live/watch.h"

#define COMPANION_DONE 0 /* ends the run */

/* Optional work beside the sources. step() returns when it wants its next call. */
struct companion {
	uint64_t (*step)(void *context, struct writer *writer);
	void *context;
};

struct record_request {
	enum target_kind kind;
	char *const *command; /* for TARGET_COMMAND */
	pid_t pid;	      /* for TARGET_PROCESS */
	pid_list more_pids;   /* likewise, after the first */
	cpu_set_t cpus;	      /* for TARGET_CPUS */
	const char *path;     /* see output_create() */
	int stream_fd;	      /* for --ssh: where the records go instead, or 0 */
	uint64_t duration_ns; /* 0 for no limit */
	struct collect_options options;
	struct keep_options keep;
	struct companion companion;
};

struct recorder {
	struct output output;
	struct collector *collector;
	uint64_t start_ns;
	int exec_errno; /* why the command could not be run, if that is why starting failed */
	bool killed;	/* the launched program would not end gently */
	enum end_reason reason; /* 0 until something ends the run */

	/* Private. */
	struct watch watch;
	struct launch launch;
	struct target target;
	struct writer *writer;
	struct keeper *keeper; /* NULL unless a flight recorder's file is here */
	struct companion companion;
	uint64_t deadline_ns;
	uint64_t start_cpu_ns;
	int exit_status;
	int stream_fd;
	bool is_endless;
};

/* Leaves no file behind if it fails. Call recorder_free() either way. */
int recorder_start(struct recorder *recorder, const struct record_request *request,
		   struct error *err);

/* Collects until the run ends or the recording cannot be written. Either way it disarms. */
int recorder_run(struct recorder *recorder, struct error *err);

/*
 * Sees a launched program to its end: its own, or a gentle one when the time is up or the user
 * interrupts. Returns its exit status, or 0 if we ended it or did not launch it.
 */
int recorder_await_program(struct recorder *recorder);

void recorder_free(struct recorder *recorder);
