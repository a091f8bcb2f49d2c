#include "collect/calls/timed.h"

void timed_calls_add_thread(struct timed_calls *timed, const struct timed_thread *thread)
{
	struct timed_thread *listed =
		table_get(&timed->threads, &thread->tid, sizeof(thread->tid), sizeof(*listed));

	if (!listed->pid || thread->complete_ns < listed->complete_ns)
		*listed = *thread;
}

uint64_t timed_calls_complete_ns(const struct timed_calls *timed, pid_t tid, uint64_t now_ns)
{
	const struct timed_thread *thread = table_find(&timed->threads, &tid, sizeof(tid));

	return thread ? thread->complete_ns : now_ns - TIMED_CALLS_LAG_NS;
}

void timed_calls_free(struct timed_calls *timed)
{
	array_free(&timed->slow);
	table_free(&timed->threads);
}
