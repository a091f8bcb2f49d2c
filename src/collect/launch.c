#include "collect/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNALLED_STATUS 128

static _Noreturn void wait_then_exec(int socket, char *const *command, const sigset_t *mask)
{
	char go;

	if (recv(socket, &go, 1, 0) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);

		int code = errno;
		send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(1);
}

int launch_hold(struct launch *launch, char *const *command, const sigset_t *mask,
		struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start %s", command[0]);
	/* Were it inherited as ignored, the kernel would discard the exit status. */
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);

	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		signal(SIGCHLD, inherited);
		wait_then_exec(ends[1], command, mask);
	}

	int rc = pid < 0 ? error_errno(err, "cannot start %s", command[0]) : 0;
	close(ends[1]);
	if (rc < 0)
		close(ends[0]);
	else
		*launch = (struct launch){ pid, ends[0], command[0] };
	return rc;
}

void launch_release(struct launch *launch)
{
	send(launch->socket, "", 1, MSG_NOSIGNAL);
}

int launch_confirm(struct launch *launch, struct error *err)
{
	int code;

	/* A successful exec closes the other end without a word. */
	if (TEMP_FAILURE_RETRY(recv(launch->socket, &code, sizeof(code), 0)) != sizeof(code))
		return 0;
	error_set(err, code, "cannot run %s: %s", launch->program, strerror(code));
	if (code == ENOENT && !strchr(launch->program, '/'))
		error_remedy(err, "it is not on PATH, so install it or give its path");
	else if (code == ENOENT && access(launch->program, F_OK) == 0)
		error_remedy(err, "the file is there, so the interpreter that it names is missing");
	else if (code == EACCES)
		error_remedy(err, "name a file that you may execute");
	return -code;
}

int launch_reap(struct launch *launch)
{
	int status = 0;

	shutdown(launch->socket, SHUT_RDWR);
	close(launch->socket);
	TEMP_FAILURE_RETRY(waitpid(launch->pid, &status, 0));
	launch->pid = 0;
	return WIFSIGNALED(status) ? SIGNALLED_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}
