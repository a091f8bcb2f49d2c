#include "probe/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

/*
 * Only a pidfd says that all our threads are gone. The end of a pipe would show a moment sooner,
 * while one of them may still hold the target's threads, and the guardian would be refused them.
 */
static void stand_guard(int parent_fd, const int *kept_fds, size_t kept_count)
{
	setsid();
	prctl(PR_SET_NAME, GUARDIAN_NAME);
	/* Whoever reads our output or waits on our files must see them close when we end. */
	file_close_others(parent_fd, kept_fds, kept_count);
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ parent_fd, POLLIN, 0 }, 1, -1));
}

int guardian_start(struct guardian *guardian, void (*clean_up)(void *context), void *context,
		   const int *kept_fds, size_t kept_count, struct error *err)
{
	int own_fd = (int)syscall(SYS_pidfd_open, getpid(), 0);
	int ready[2] = { -1, -1 };
	sigset_t all;
	sigset_t before;
	char byte;

	/* The child never unblocks them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = own_fd < 0 || pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
	if (pid == 0) {
		stand_guard(own_fd, kept_fds, kept_count);
		clean_up(context);
		_exit(0);
	}

	int result =
		pid < 0 ? error_errno(err, "cannot start the process that guards the target") : 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(own_fd);
	close(ready[1]);
	TEMP_FAILURE_RETRY(read(ready[0], &byte, sizeof(byte)));
	close(ready[0]);
	if (result == 0)
		guardian->pid = pid;
	return result;
}

void guardian_dismiss(struct guardian *guardian)
{
	if (!guardian->pid)
		return;
	/* If someone has reaped it already, its id may be another process's by now. */
	if (waitpid(guardian->pid, NULL, WNOHANG) == 0) {
		kill(guardian->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
	}
	*guardian = (struct guardian){ 0 };
}
