/* churn: 200 new threads and 20 new processes a second, each briefly alive. It never ends. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define THREADS_EACH_PROCESS 10
#define WORK_MS 0.3
#define LIFE_US 150000 /* longer than a tick, so that every source meets it */
#define PAUSE_US 5000

PLANTED static void *live_briefly(void *unused)
{
	char name[16];

	snprintf(name, sizeof(name), "t%d", gettid());
	prctl(PR_SET_NAME, name);
	burn(WORK_MS);
	usleep(LIFE_US);
	return unused;
}

int main(void)
{
	for (unsigned count = 0;; count++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, live_briefly, NULL) == 0)
			pthread_detach(thread);
		if (count % THREADS_EACH_PROCESS == 0 && fork() == 0) {
			execlp("sleep", "sleep", "0.15", NULL);
			_exit(1);
		}
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
		usleep(PAUSE_US);
	}
}
