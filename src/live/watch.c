#include "live/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int watch_open(struct watch *watch, struct error *err)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (!is_ignored(SIGHUP)) /* as it is under nohup */
		sigaddset(&signals, SIGHUP);
	*watch = (struct watch){ .signal_fd = signalfd(-1, &signals, SFD_CLOEXEC) };
	if (watch->signal_fd < 0)
		return error_errno(err, "cannot watch for signals");

	/* Blocked, these two leave write() to fail with an error that can be explained. */
	sigaddset(&signals, SIGXFSZ);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, &watch->original_mask);
	return 0;
}

int watch_process(struct watch *watch, pid_t pid, struct error *err)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0) {
		*array_push(&watch->process_fds) = fd;
		return 0;
	}
	if (errno == ESRCH)
		return error_set(err, ESRCH, "there is no process %d", pid);
	return error_errno(err, "cannot watch process %d", pid);
}

/* One at a time will do, since the others' ends matter only after its own. -1 if there is none. */
static int awaited_process(struct watch *watch)
{
	typeof(watch->process_fds) *fds = &watch->process_fds;

	while (fds->count > 1 &&
	       poll(&(struct pollfd){ fds->items[fds->count - 1], POLLIN, 0 }, 1, 0) > 0)
		close(fds->items[--fds->count]);
	return fds->count ? fds->items[fds->count - 1] : -1;
}

enum watch_event watch_until(struct watch *watch, uint64_t deadline_ns)
{
	struct pollfd fds[] = { { watch->signal_fd, POLLIN, 0 }, { -1, POLLIN, 0 } };
	struct signalfd_siginfo signal;
	uint64_t now_ns = clock_now_ns();

	do {
		struct timespec timeout =
			clock_timespec(deadline_ns > now_ns ? deadline_ns - now_ns : 0);

		fds[1].fd = awaited_process(watch);
		ppoll(fds, LENGTH(fds), &timeout, NULL);
		/* Signals first: when Ctrl-C ends the program too, it is we who ended it. */
		if (fds[0].revents && read(watch->signal_fd, &signal, sizeof(signal)) > 0) {
			watch->from_keyboard = signal.ssi_signo == SIGINT &&
					       (signal.ssi_code == SI_KERNEL ||
						(watch->keyboard_pid &&
						 (pid_t)signal.ssi_pid == watch->keyboard_pid));
			return WATCH_SIGNAL;
		}
		if (fds[1].revents && watch->process_fds.count == 1)
			return WATCH_EXIT;
		now_ns = clock_now_ns();
	} while (now_ns < deadline_ns);
	return WATCH_TIME;
}

void watch_close(struct watch *watch)
{
	if (watch->signal_fd >= 0)
		close(watch->signal_fd);
	array_each(fd, &watch->process_fds)
		close(*fd);
	array_free(&watch->process_fds);
}
