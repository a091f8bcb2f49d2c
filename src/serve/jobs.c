#include "serve/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/proc.h"
#include "live/output.h"
#include "serve/child.h"
#include "serve/json.h"
#include "serve/order.h"

#define MOST_RUNNING 8
#define MOST_KEPT 24
#define OUTPUT_KEPT_BYTES 16384
#define PIPE_BYTES 65536
#define RECORD_FAILED 125 /* its exit status */
#define MESSAGE_PREFIX "whystall: "

struct job {
	unsigned id;
	pid_t pid; /* 0 once it has ended */
	int status;
	bool is_stopping;
	char *name;
	char *stamp; /* of the file that it left, which another may replace */
	char *command;
	double duration_s;
	int input_fd;  /* held open and never written, since testpmd ends when its input does */
	int output_fd; /* -1 once all who could write to it have gone */
	char output[OUTPUT_KEPT_BYTES + 1]; /* the last of it */
};

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void job_free(struct job *job)
{
	close_if_open(&job->input_fd);
	close_if_open(&job->output_fd);
	free(job->name);
	free(job->stamp);
	free(job->command);
	free(job);
}

static void job_read(struct job *job)
{
	char text[OUTPUT_KEPT_BYTES + PIPE_BYTES];
	size_t kept = stpcpy(text, job->output) - text;
	ssize_t got = job->output_fd < 0 ? -1 : read(job->output_fd, text + kept, PIPE_BYTES);

	if (got == 0)
		close_if_open(&job->output_fd);
	if (got <= 0)
		return;

	size_t size = kept + got, length = MIN(size, OUTPUT_KEPT_BYTES);

	for (size_t i = 0; i < length; i++)
		job->output[i] = (char)(text[size - length + i] ?: ' ');
	job->output[length] = '\0';
}

/* What the recorder said, which may follow a line that the program left unfinished. */
static void put_messages(json_t *list, const char *output)
{
	char *text = text_valid(output);

	for (const char *line = text; (line = strstr(line, MESSAGE_PREFIX));) {
		line += strlen(MESSAGE_PREFIX);
		json_array_append_new(list, json_stringn(line, strcspn(line, "\n")));
	}
	free(text);
}

static bool has_failed(const struct job *job)
{
	/* A recorder that has yet to begin has no use for the signal, and dies of it. */
	if (WIFSIGNALED(job->status))
		return !job->is_stopping || WTERMSIG(job->status) != SIGTERM;
	/* Other statuses are the program's own, unless it never ran and so left no file. */
	return WEXITSTATUS(job->status) == RECORD_FAILED || !job->stamp;
}

static void put_job(json_t *object, const struct job *job)
{
	const char *running = job->is_stopping ? "stopping" : "recording";

	put_count(object, "id", job->id);
	put_text(object, "state", job->pid ? running : has_failed(job) ? "failed" : "finished");
	folder_put_name(object, job->name);
	put_text(object, "stamp", job->stamp);
	put_any_text(object, "command", job->command);
	if (job->duration_s > 0)
		put_figure(object, "duration_s", job->duration_s);
	if (!job->pid && WIFEXITED(job->status))
		put_count(object, "exit_status", WEXITSTATUS(job->status));
	if (!job->pid && WIFSIGNALED(job->status))
		put_text(object, "signal", strsignal(WTERMSIG(job->status)));
	put_messages(put_array(object, "messages"), job->output);
	put_any_text(object, "output", job->output);
}

static bool is_taken(const struct jobs *jobs, const char *name)
{
	array_each(job, &jobs->all)
		if ((*job)->pid && strcmp((*job)->name, name) == 0)
			return true;
	return folder_has(jobs->folder, name);
}

/* As `record` would name it, but known before that starts. */
static char *dated_name(const struct jobs *jobs)
{
	char *stem = output_dated_stem(), *name = alloc_printf("%s.why", stem);

	for (unsigned number = 2; is_taken(jobs, name); number++) {
		free(name);
		name = alloc_printf("%s-%u.why", stem, number);
	}
	free(stem);
	return name;
}

static _Noreturn void become_recorder(char *const *words, int input_fd, int output_fd)
{
	char *program = proc_executable(getpid());

	dup2(input_fd, STDIN_FILENO);
	dup2(output_fd, STDOUT_FILENO);
	dup2(output_fd, STDERR_FILENO);
	file_close_others(STDERR_FILENO, (const int[]){ STDIN_FILENO, STDOUT_FILENO }, 2);
	execv(program, words);
	dprintf(STDERR_FILENO, MESSAGE_PREFIX "cannot run %s: %m; start 'whystall serve' again\n",
		program);
	_exit(RECORD_FAILED);
}

static int spawn(struct job *job, char *const *words, struct error *err)
{
	int input[] = { -1, -1 }, output[] = { -1, -1 };
	bool has_pipes = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;

	job->pid = has_pipes ? child_fork(SIGTERM) : -1;
	if (job->pid == 0)
		become_recorder(words, input[0], output[1]);

	int rc = job->pid < 0 ? error_errno(err, "cannot start the recorder") : 0;

	close_if_open(&input[0]);
	close_if_open(&output[1]);
	job->input_fd = input[1];
	job->output_fd = output[0];
	if (rc == 0)
		fcntl(job->output_fd, F_SETFL, O_NONBLOCK);
	return rc;
}

static void forget_oldest(struct jobs *jobs)
{
	array_each(job, &jobs->all) {
		if ((*job)->pid)
			continue;
		job_free(*job);
		jobs->all.count--;
		memmove(job, job + 1,
			(jobs->all.items + jobs->all.count - job) * sizeof(struct job *));
		return;
	}
}

static int start(struct jobs *jobs, struct order *order, json_t *answer, struct error *err)
{
	struct job *job = alloc_zeroed(1, sizeof(*job));
	ARRAY(char *) words = { 0 };

	job->name = order->name ? alloc_string(order->name) : dated_name(jobs);
	job->duration_s = order->duration_s;
	*array_push(&words) = "whystall";
	*array_push(&words) = "record";
	*array_push(&words) = "--quiet"; /* or its summary would bury the program's last words */
	*array_push(&words) =
		arena_printf(&order->strings, "--output=%s/%s", jobs->folder->path, job->name);
	array_each(word, &order->words)
		*array_push(&words) = *word;
	*array_push(&words) = NULL;
	job->command = text_shell_words(words.items);

	int rc = spawn(job, words.items, err);

	array_free(&words);
	if (rc < 0) {
		job_free(job);
		return rc;
	}
	if (jobs->all.count == MOST_KEPT)
		forget_oldest(jobs);
	job->id = ++jobs->started;
	*array_push(&jobs->all) = job;
	put_job(answer, job);
	return 0;
}

int jobs_start(struct jobs *jobs, const char *body, size_t size, json_t *answer, struct error *err)
{
	struct order order;

	if (jobs->folder->only)
		return error_set(err, EACCES,
				 "this server shows one file; serve a folder to record");
	if (jobs_running(jobs) == MOST_RUNNING)
		return error_set(err, EBUSY, "%d recordings are running; stop one first",
				 MOST_RUNNING);

	int rc = order_parse(&order, body, size, err);

	if (rc == 0 && order.name && is_taken(jobs, order.name))
		rc = error_set(err, EEXIST, "%s is there already; choose another name", order.name);
	if (rc == 0)
		rc = start(jobs, &order, answer, err);
	order_free(&order);
	return rc;
}

static void job_stop(struct job *job)
{
	if (job->pid)
		job->is_stopping = kill(job->pid, SIGTERM) == 0;
}

int jobs_stop(struct jobs *jobs, const char *id, json_t *answer, struct error *err)
{
	char *end;
	unsigned long wanted = strtoul(id, &end, 10);

	array_each(job, &jobs->all) {
		if (*end || (*job)->id != wanted)
			continue;
		job_stop(*job);
		put_job(answer, *job);
		return 0;
	}
	return error_set(err, ENOENT, "there is no job '%s'", id);
}

void jobs_stop_all(struct jobs *jobs)
{
	array_each(job, &jobs->all)
		job_stop(*job);
}

void jobs_list(const struct jobs *jobs, json_t *answer)
{
	json_t *list = put_array(answer, "jobs");
	char *folder = getcwd(NULL, 0);

	array_each(job, &jobs->all)
		put_job(push_object(list), *job);
	if (folder)
		put_any_text(answer, "working_folder", folder);
	free(folder);
}

size_t jobs_running(const struct jobs *jobs)
{
	size_t count = 0;

	array_each(job, &jobs->all)
		count += (*job)->pid != 0;
	return count;
}

void jobs_watch(const struct jobs *jobs, poll_list *fds)
{
	array_each(job, &jobs->all)
		*array_push(fds) = (struct pollfd){ (*job)->output_fd, POLLIN, 0 };
}

void jobs_read(struct jobs *jobs)
{
	array_each(job, &jobs->all)
		job_read(*job);
}

void jobs_reaped(struct jobs *jobs, pid_t pid, int status)
{
	array_each(each, &jobs->all) {
		struct job *job = *each;

		if (job->pid != pid)
			continue;
		job_read(job);
		close_if_open(&job->input_fd);
		job->pid = 0;
		job->status = status;
		job->stamp = folder_stamp(jobs->folder, job->name);
	}
}

void jobs_free(struct jobs *jobs)
{
	array_each(job, &jobs->all)
		job_free(*job);
	array_free(&jobs->all);
}
