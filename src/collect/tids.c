#include "collect/tids.h"

#include "base/file.h"
#include "collect/proc.h"

/* NSpid lists the thread's id in each namespace, ours first. Returns 0 if it is gone. */
static pid_t read_inner_tid(pid_t pid, pid_t tid, int *depth)
{
	char status[4096];
	pid_t inner_tid = 0;

	*depth = 0;
	if (file_read(status, sizeof(status), "/proc/%d/task/%d/status", pid, tid) <= 0)
		return 0;
	for (const char *text = file_field(status, "NSpid"); text && *text && *text != '\n';) {
		char *end;

		inner_tid = (pid_t)strtol(text, &end, 10);
		text = end == text ? NULL : end;
		++*depth;
	}
	return inner_tid;
}

void tids_init(struct tids *tids, pid_t pid)
{
	int depth;

	read_inner_tid(pid, pid, &depth);
	*tids = (struct tids){ .pid = pid, .differ = depth > 1 };
}

static void list_threads(struct tids *tids)
{
	pid_list threads = { 0 };
	int depth;

	proc_threads(tids->pid, &threads);
	array_each(tid, &threads) {
		pid_t inner_tid = read_inner_tid(tids->pid, *tid, &depth);

		*(pid_t *)table_get(&tids->by_inner, &inner_tid, sizeof(inner_tid), sizeof(*tid)) =
			*tid;
	}
	array_free(&threads);
}

pid_t tids_translate(struct tids *tids, pid_t inner_tid)
{
	if (!tids->differ)
		return inner_tid;
	if (!table_count(&tids->by_inner))
		list_threads(tids);

	const pid_t *tid = table_find(&tids->by_inner, &inner_tid, sizeof(inner_tid));

	return tid ? *tid : 0;
}

void tids_forget(struct tids *tids)
{
	table_free(&tids->by_inner);
}
