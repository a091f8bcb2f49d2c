#include "live/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/text.h"
#include "probe/memory.h"
#include "remote/stream.h"

/* With the sampler's own delay, this keeps what a kill can lose under a second. */
#define FLUSH_NS (500 * NS_PER_MS)
#define KEYBOARD_GRACE_NS (2 * NS_PER_S)
#define TERMINATE_GRACE_NS (5 * NS_PER_S)

static char *describe_target(const struct record_request *request)
{
	if (request->kind == TARGET_COMMAND)
		return text_shell_words(request->command);
	if (request->kind == TARGET_PROCESS)
		return proc_command(request->pid);
	if (request->kind == TARGET_SYSTEM)
		return alloc_string("the whole system");

	char *list = cpus_format(&request->cpus);
	char *text = alloc_printf("CPU%s %s", CPU_COUNT(&request->cpus) > 1 ? "s" : "", list);
	free(list);
	return text;
}

static void begin_run(struct recorder *recorder, const struct record_request *request,
		      uint64_t start_ns)
{
	char *command = describe_target(request);
	uint64_t unix_time_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - start_ns);
	struct record record = {
		.type = RECORD_RUN,
		.time_ns = start_ns,
		.run = {
			.command = command,
			.version = WHYSTALL_VERSION,
			.target_kind = request->kind,
			.pid = recorder->target.pid,
			.unix_time_ns = unix_time_ns,
			.tick_ns = TICK_NS,
		},
	};

	writer_put(recorder->writer, &record);
	free(command);
	recorder->start_ns = start_ns;
	recorder->start_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static int find_target(struct recorder *recorder, const struct record_request *request,
		       struct error *err)
{
	int rc = watch_open(&recorder->watch, err);

	recorder->watch.keyboard_pid = request->stream_fd ? getppid() : 0;
	if (rc == 0 && request->kind == TARGET_COMMAND)
		rc = launch_hold(&recorder->launch, request->command,
				 &recorder->watch.original_mask, err);
	if (rc == 0)
		rc = target_init(&recorder->target, request->kind,
				 recorder->launch.pid ?: request->pid, &request->cpus, err);
	if (rc == 0 && recorder->target.pid)
		rc = watch_process(&recorder->watch, recorder->target.pid, err);
	array_each(pid, &request->more_pids)
		rc = rc ?: target_add(&recorder->target, *pid, err) ?: watch_process(&recorder->watch, *pid, err);
	return rc;
}

static int open_recording(struct recorder *recorder, const struct record_request *request,
			  struct error *err)
{
	int rc = request->stream_fd ? 0 : output_create(&recorder->output, request->path, err);

	if (rc < 0)
		return rc;

	int fd = fcntl(request->stream_fd ?: recorder->output.fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? error_errno(err, "cannot open the recording")
		      : writer_open(&recorder->writer, fd, err);
}

static int flush(struct recorder *recorder, struct error *err)
{
	int rc = writer_flush(recorder->writer, err);

	if (recorder->is_endless)
		writer_retire_gone(recorder->writer);
	if (recorder->keeper)
		keeper_step(recorder->keeper, clock_now_ns());
	if (rc < 0 || !recorder->stream_fd)
		return rc;
	return stream_mark(recorder->stream_fd, MARK_FLUSHED, (struct time_range){ 0 }, err);
}

static int start_program(struct recorder *recorder, const struct record_request *request,
			 struct error *err)
{
	uint64_t start_ns = recorder->start_ns;
	int rc = collector_release(recorder->collector, &recorder->launch, &start_ns, err);

	if (rc < 0)
		return rc;
	if (start_ns != recorder->start_ns)
		begin_run(recorder, request, start_ns);
	rc = launch_confirm(&recorder->launch, err);
	recorder->exec_errno = -rc;
	return rc;
}

/* A process that exits or calls exec can fail any step of timing its calls, in misleading words. */
static int open_collector(struct recorder *recorder, const struct record_request *request,
			  struct error *err)
{
	struct memory memory = { .fd = -1 };

	if (request->kind == TARGET_PROCESS && request->options.calls.count &&
	    memory_open(&memory, request->pid, err) == -ESRCH)
		return -ESRCH;

	int rc = collector_open(&recorder->collector, &recorder->target, recorder->writer,
				&request->options, err);

	if (rc < 0 && memory_is_gone(&memory))
		rc = memory_gone(&memory, err);
	memory_close(&memory);
	return rc;
}

int recorder_start(struct recorder *recorder, const struct record_request *request,
		   struct error *err)
{
	*recorder = (struct recorder){ .output.fd = -1,
				       .companion = request->companion,
				       .stream_fd = request->stream_fd,
				       .is_endless = request->keep.duration_ns };

	int rc = find_target(recorder, request, err);
	if (rc == 0)
		rc = open_recording(recorder, request, err);
	if (rc == 0 && recorder->is_endless && !request->stream_fd) {
		recorder->keeper = keeper_open(&recorder->output, &request->keep);
		keeper_attach(recorder->keeper, recorder->writer);
	}
	if (rc == 0)
		rc = open_collector(recorder, request, err);
	if (rc == 0) {
		begin_run(recorder, request, collector_start(recorder->collector));
		rc = flush(recorder, err);
	}
	if (rc == 0 && recorder->launch.pid)
		rc = start_program(recorder, request, err);
	if (rc == 0 && request->stream_fd)
		rc = stream_mark(request->stream_fd, MARK_STARTED, (struct time_range){ 0 }, err);
	if (rc < 0)
		output_undo(&recorder->output);
	recorder->deadline_ns =
		request->duration_ns ? clock_now_ns() + request->duration_ns : UINT64_MAX;
	return rc;
}

/* Sleeps until the time given, and notes if the run ends first. */
static void wait_until(struct recorder *recorder, uint64_t time_ns)
{
	enum watch_event event = watch_until(&recorder->watch, MIN(time_ns, recorder->deadline_ns));

	if (event == WATCH_EXIT)
		recorder->reason = END_TARGET_EXITED;
	else if (event == WATCH_SIGNAL)
		recorder->reason = END_INTERRUPTED;
	else if (clock_now_ns() >= recorder->deadline_ns)
		recorder->reason = END_TIME_UP;
}

static int collect(struct recorder *recorder, struct error *err)
{
	const struct companion *companion = &recorder->companion;
	uint64_t step_ns = companion->step ? clock_now_ns() : UINT64_MAX;
	uint64_t flushed_ns = clock_now_ns();

	while (!recorder->reason) {
		uint64_t now_ns = clock_now_ns();
		uint64_t next_ns = collector_advance(recorder->collector, now_ns);

		if (now_ns - flushed_ns >= FLUSH_NS - TICK_NS / 2) {
			int rc = flush(recorder, err);

			if (rc < 0)
				return rc;
			flushed_ns = now_ns;
		}
		if (companion->step && clock_now_ns() >= step_ns)
			step_ns = companion->step(companion->context, recorder->writer);
		if (step_ns == COMPANION_DONE)
			recorder->deadline_ns = now_ns;
		wait_until(recorder, MIN(next_ns, step_ns));
	}
	return 0;
}

/* A daemon's work begins where its first process, and with it the recording, ends. */
static void note_survivor(struct recorder *recorder)
{
	struct collection collection = { .writer = recorder->writer };
	struct error why;

	target_refresh(&recorder->target);
	array_each(pid, &recorder->target.processes) {
		if (!proc_live_thread(*pid) || target_is_guest(&recorder->target, *pid))
			continue;
		error_set(&why, ECHILD, "the program ended, but left process %d running", *pid);
		error_remedy(&why, "record that with -p %d, or keep the program in the foreground",
			     *pid);
		source_unavailable(&collection, "work in the background", 0, &why);
		return;
	}
}

int recorder_run(struct recorder *recorder, struct error *err)
{
	int rc = collect(recorder, err);
	struct record end = { .type = RECORD_END, .time_ns = collector_stop(recorder->collector) };

	collector_close(recorder->collector);
	recorder->collector = NULL;
	if (recorder->reason == END_TARGET_EXITED)
		note_survivor(recorder);
	/* In a chunk of its own after all the rest, so that a file cut anywhere lacks it. */
	if (rc == 0)
		rc = flush(recorder, err);
	if (recorder->reason == END_TARGET_EXITED && recorder->launch.pid)
		recorder->exit_status = launch_reap(&recorder->launch);
	end.end.exit_status = recorder->exit_status;
	end.end.reason = recorder->reason;
	end.end.collector_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - recorder->start_cpu_ns;
	writer_put(recorder->writer, &end);

	int closed = writer_close(recorder->writer, err);
	recorder->writer = NULL;
	rc = rc ?: closed;
	return rc ?: recorder->keeper ? keeper_finish(recorder->keeper, err) : 0;
}

static bool ends_within(struct recorder *recorder, uint64_t grace_ns)
{
	return watch_until(&recorder->watch, clock_now_ns() + grace_ns) == WATCH_EXIT;
}

/* Each further Ctrl-C skips a step. */
static void end_program(struct recorder *recorder)
{
	if (recorder->watch.from_keyboard && ends_within(recorder, KEYBOARD_GRACE_NS))
		return;
	target_signal(&recorder->target, SIGTERM);
	target_signal(&recorder->target, SIGCONT);
	if (ends_within(recorder, TERMINATE_GRACE_NS))
		return;
	target_signal(&recorder->target, SIGKILL);
	recorder->killed = true;
}

int recorder_await_program(struct recorder *recorder)
{
	if (!recorder->launch.pid)
		return recorder->exit_status;
	while (!recorder->reason)
		wait_until(recorder, clock_now_ns() + NS_PER_S);
	if (recorder->reason == END_TARGET_EXITED)
		return launch_reap(&recorder->launch);
	end_program(recorder);
	launch_reap(&recorder->launch);
	return 0;
}

void recorder_free(struct recorder *recorder)
{
	struct error ignored;

	collector_close(recorder->collector);
	writer_close(recorder->writer, &ignored);
	keeper_close(recorder->keeper);
	if (recorder->launch.pid)
		launch_reap(&recorder->launch);
	target_free(&recorder->target);
	watch_close(&recorder->watch);
	output_free(&recorder->output);
}
