#include "probe/regions/sandbox.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "probe/pause.h"
#include "probe/regions/shared.h"
#include "probe/seccomp.h"

static int read_filters(struct pause *pause, struct error *err)
{
	return seccomp_read(pause->context, pause->memory->pid, pause->only_tid, err);
}

static int check_calls(const seccomp_filters *filters, pid_t pid, struct error *err)
{
	const struct call needed[] = {
		CALL(shmat, CALL_UNKNOWN, 0, 0),
		CALL(mprotect, CALL_UNKNOWN, WHYSTALL_CODE_BYTES, PROT_READ | PROT_EXEC),
		CALL(getpid, 0),
		CALL(mmap, CALL_UNKNOWN, REGIONS_LARGEST_PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
		CALL(madvise, CALL_UNKNOWN, REGIONS_LARGEST_PAGE, MADV_WIPEONFORK),
		CALL(shmdt, CALL_UNKNOWN),
		CALL(gettid, 0),
	};

	for (size_t i = 0; i < LENGTH(needed); i++) {
		if (seccomp_allows(filters, &needed[i]))
			continue;
		error_set(err, EPERM,
			  "the seccomp filter of process %d may forbid %s, which timing regions "
			  "needs",
			  pid, needed[i].name);
		error_remedy(err, "allow it, or run the program without seccomp");
		return -EPERM;
	}
	return 0;
}

int sandbox_check(const struct memory *memory, struct error *err)
{
	pid_t pid = memory->pid;
	seccomp_filters filters = { 0 };
	struct pause pause = {
		.memory = memory, .only_tid = pid, .run = read_filters, .context = &filters
	};
	bool is_filtered = false;
	int result = seccomp_precheck(pid, pid, &is_filtered, err);

	if (result == 0 && is_filtered)
		result = pause_run(&pause, err);
	if (result == 0 && is_filtered)
		result = check_calls(&filters, pid, err);
	seccomp_free(&filters);
	return result;
}
