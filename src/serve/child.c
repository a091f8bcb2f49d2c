#include "serve/child.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

pid_t child_fork(int signal_at_death)
{
	pid_t server = getpid(), pid = fork();
	sigset_t none;

	if (pid != 0)
		return pid;
	/* Away from the terminal, so that Ctrl-C reaches the server alone and nothing can prompt.
	 */
	setsid();
	prctl(PR_SET_PDEATHSIG, signal_at_death);
	if (getppid() != server)
		_exit(EXIT_FAILURE);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}
