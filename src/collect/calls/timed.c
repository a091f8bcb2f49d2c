#include "collect/calls/timed.h"

#include <errno.h>
#include <signal.h>

/* The target gave the id, and those that are listed get traced. */
static bool is_another_process(pid_t pid, pid_t tid)
{
	return tgkill(pid, tid, 0) < 0 && errno == ESRCH && (kill(tid, 0) == 0 || errno == EPERM);
}

void timed_calls_add_thread(struct timed_calls *timed, pid_t pid, pid_t tid)
{
	if (tid <= 0 || is_another_process(pid, tid))
		return;

	struct timed_thread *listed =
		table_get(&timed->threads, &tid, sizeof(tid), sizeof(*listed));

	*listed = (struct timed_thread){ pid, tid };
}

void timed_calls_free(struct timed_calls *timed)
{
	array_free(&timed->slow);
	table_free(&timed->threads);
}
