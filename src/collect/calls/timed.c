#include "collect/calls/timed.h"

void timed_calls_add_thread(struct timed_calls *timed, pid_t pid, pid_t tid)
{
	struct timed_thread *listed =
		table_get(&timed->threads, &tid, sizeof(tid), sizeof(*listed));

	*listed = (struct timed_thread){ pid, tid };
}

void timed_calls_free(struct timed_calls *timed)
{
	array_free(&timed->slow);
	table_free(&timed->threads);
}
