#include "probe/guardian.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static void stand_guard(int fd)
{
	char byte = 0;

	setsid();
	prctl(PR_SET_NAME, GUARDIAN_NAME);
	send(fd, &byte, sizeof(byte), MSG_NOSIGNAL);
	TEMP_FAILURE_RETRY(recv(fd, &byte, sizeof(byte), 0));
}

int guardian_start(struct guardian *guardian, void (*clean_up)(void *context), void *context,
		   const int *kept_fds, size_t kept_count, struct error *err)
{
	sigset_t all;
	sigset_t before;
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start the process that guards the target");
	/* The child never unblocks them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	if (pid == 0) {
		/* Whoever reads our output or waits on our files must see them close when we end.
		 */
		file_close_others(ends[1], kept_fds, kept_count);
		stand_guard(ends[1]);
		clean_up(context);
		_exit(0);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	if (pid < 0 || TEMP_FAILURE_RETRY(recv(ends[0], &byte, sizeof(byte), 0)) <= 0) {
		int result = error_errno(err, "cannot start the process that guards the target");
		close(ends[0]);
		if (pid > 0)
			waitpid(pid, NULL, 0);
		return result;
	}
	*guardian = (struct guardian){ .pid = pid, .fd = ends[0] };
	return 0;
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
	close(guardian->fd);
	*guardian = (struct guardian){ 0 };
}
