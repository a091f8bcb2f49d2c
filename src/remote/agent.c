#include "remote/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/place.h"
#include "recording/writer.h"
#include "remote/link.h"
#include "remote/ssh.h"

#define SIGNALLED_STATUS 128
#define FOLDERS_OPEN_AT_ONCE 16
/* The user may be typing another host's password. */
#define LONGEST_WAIT_TO_RUN_NS (600 * NS_PER_S)

struct agent {
	struct link link;
	struct agent_job *job;
	const char *place;
	int signal_fd;
	sigset_t original_mask;
	bool has_terminal, has_forked, was_stopped, is_abandoned;
	pid_t worker; /* 0 before and after */
	int rc;
	struct error *err;
};

static void make_folders_for(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
}

static int store_file(struct agent *agent, struct wire body)
{
	struct arena *strings = &agent->job->strings;

	if (!agent->job->files)
		agent->job->files = mkdtemp(arena_printf(strings, "%s/files-XXXXXX", agent->place));
	if (!agent->job->files)
		return error_errno(agent->err, "cannot make a folder in %s", agent->place);

	char *path = arena_printf(strings, "%s%s", agent->job->files, wire_take_string(&body));

	make_folders_for(path);

	int fd = place_overwrite(path, agent->err);
	if (fd < 0)
		return fd;

	int code = -chunks_write(fd, body.next, wire_left(&body), agent->err);
	close(fd);
	return code ? error_set(agent->err, code, "cannot write %s: %s", path, strerror(code)) : 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	return remove(path);
}

static void take_words(struct agent *agent, struct wire body)
{
	struct agent_job *job = agent->job;

	agent->has_terminal = wire_take_number(&body);
	while (wire_left(&body)) {
		bool is_sent_file = wire_take_number(&body);

		*array_push(&job->words) = arena_printf(&job->strings, "%s%s",
							is_sent_file ? agent->job->files ?: "" : "",
							wire_take_string(&body));
	}
	*array_push(&job->words) = NULL;
}

static void stop_worker(struct agent *agent, bool by_keyboard)
{
	agent->was_stopped = true;
	/* Ctrl-C would have reached a launched program too. */
	if (agent->worker)
		kill(by_keyboard ? -agent->worker : agent->worker, by_keyboard ? SIGINT : SIGTERM);
}

static void take_message(void *context, enum message message, struct wire body)
{
	struct agent *agent = context;
	cpu_set_t cpus;

	if (message == MESSAGE_CLOCK) {
		link_send_number(&agent->link, MESSAGE_CLOCK, clock_now_ns());
		/* The worker knows which CPUs to keep off. */
		if (agent->worker && sched_getaffinity(agent->worker, sizeof(cpus), &cpus) == 0)
			sched_setaffinity(0, sizeof(cpus), &cpus);
	} else if (message == MESSAGE_FILE) {
		agent->rc = agent->rc ?: store_file(agent, body);
	} else if (message == MESSAGE_RUN) {
		take_words(agent, body);
	} else if (message == MESSAGE_STOP) {
		stop_worker(agent, wire_take_number(&body));
	}
}

/* So that a program writes by the line, as it would to the user's terminal. */
static bool open_terminal(int ends[2])
{
	struct termios modes;

	ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (ends[0] < 0)
		return false;
	ends[1] =
		unlockpt(ends[0]) == 0 ? open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
	if (ends[1] < 0 || tcgetattr(ends[1], &modes) < 0) {
		close(ends[0]);
		return false;
	}
	cfmakeraw(&modes);
	tcsetattr(ends[1], TCSANOW, &modes);
	return true;
}

static void become_worker(struct agent *agent, int ends[CHANNEL_COUNT][2])
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	agent->job->records_fd = ends[CHANNEL_RECORDS][1];
	for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
		bool is_read = channel == CHANNEL_INPUT;

		close(ends[channel][is_read]);
		if (channel == CHANNEL_RECORDS)
			continue;
		dup2(ends[channel][!is_read], channel);
		close(ends[channel][!is_read]);
	}
	sigprocmask(SIG_SETMASK, &agent->original_mask, NULL);
}

/* Returns 1 in the worker. */
static int start_worker(struct agent *agent)
{
	int ends[CHANNEL_COUNT][2];

	for (int channel = 0; channel < CHANNEL_COUNT; channel++)
		if (!(channel == CHANNEL_OUTPUT && agent->has_terminal &&
		      open_terminal(ends[channel])) &&
		    pipe2(ends[channel], O_CLOEXEC) < 0)
			return error_errno(agent->err, "cannot start the command");

	pid_t pid = fork();
	if (pid < 0)
		return error_errno(agent->err, "cannot start the command");
	setpgid(pid, pid);
	if (pid == 0) {
		become_worker(agent, ends);
		return 1;
	}
	agent->worker = pid;
	agent->has_forked = true;
	for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
		bool is_read = channel == CHANNEL_INPUT;

		close(ends[channel][!is_read]);
		(is_read ? link_write_to : link_read_from)(&agent->link, channel,
							   ends[channel][is_read]);
	}
	link_send(&agent->link, MESSAGE_RUN, NULL);
	if (agent->was_stopped)
		stop_worker(agent, false);
	return 0;
}

static void take_signal(struct agent *agent)
{
	struct signalfd_siginfo signal;
	int status;

	if (read(agent->signal_fd, &signal, sizeof(signal)) < 0)
		return;
	if (signal.ssi_signo != SIGCHLD) {
		agent->link.is_broken = true;
	} else if (agent->worker && waitpid(agent->worker, &status, WNOHANG) > 0) {
		agent->worker = 0;
		link_end_sources(&agent->link);
		link_send_number(&agent->link, MESSAGE_EXIT,
				 WIFSIGNALED(status) ? SIGNALLED_STATUS + WTERMSIG(status)
						     : WEXITSTATUS(status));
	}
}

static void serve_once(struct agent *agent)
{
	struct link *link = &agent->link;
	struct pollfd fds[LINK_FDS + 1] = { [LINK_FDS] = { agent->signal_fd, POLLIN, 0 } };

	link_watch(link, fds);
	poll(fds, LENGTH(fds), NS_PER_S / NS_PER_MS);
	link_serve(link, fds);
	if (fds[LINK_FDS].revents)
		take_signal(agent);
	link_check_silence(link, agent->has_forked ? LINK_SILENCE_NS : LONGEST_WAIT_TO_RUN_NS);
	if (link->is_broken && !agent->is_abandoned) {
		agent->is_abandoned = true;
		stop_worker(agent, false);
	}
}

static int take_over_signals(struct agent *agent)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	agent->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, &agent->original_mask);
	return agent->signal_fd < 0 ? error_errno(agent->err, "cannot watch for signals") : 0;
}

int agent_serve(struct agent_job *job, const char *place, const char *cpu_id, struct error *err)
{
	struct agent agent = { .job = job, .place = place, .err = err };

	/* It would go by its loader's. */
	prctl(PR_SET_NAME, "whystall");
	agent.rc = take_over_signals(&agent);
	if (agent.rc < 0)
		return agent.rc;
	dprintf(STDOUT_FILENO, "\n" SSH_MARK "ready " WHYSTALL_VERSION " %s\n", cpu_id);
	link_init(&agent.link, STDIN_FILENO, STDOUT_FILENO, take_message, &agent);
	while (agent.rc == 0 && (agent.worker || !agent.link.is_broken)) {
		if (job->words.count && !agent.has_forked)
			agent.rc = start_worker(&agent);
		else
			serve_once(&agent);
	}
	link_free(&agent.link);
	close(agent.signal_fd);
	if (job->files && agent.rc <= 0)
		nftw(job->files, remove_entry, FOLDERS_OPEN_AT_ONCE, FTW_DEPTH | FTW_PHYS);
	return agent.rc;
}
