#include "probe/regions/sandbox.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "probe/permission.h"
#include "probe/regions/shared.h"
#include "probe/seccomp.h"

static int read_filters(seccomp_filters *filters, pid_t pid, struct error *err)
{
	siginfo_t stop = { 0 };

	if (ptrace(PTRACE_SEIZE, pid, NULL, NULL) < 0)
		return permission_explain(pid, pid, err);
	ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
	waitid(P_PID, pid, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL);

	int result = seccomp_read(filters, pid, pid, err);
	bool stopped_for_signal = stop.si_code == CLD_TRAPPED && stop.si_status < NSIG;

	ptrace(PTRACE_DETACH, pid, NULL, stopped_for_signal ? (long)stop.si_status : 0L);
	return result;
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

int sandbox_check(pid_t pid, struct error *err)
{
	seccomp_filters filters = { 0 };
	bool is_filtered = false;
	int result = seccomp_precheck(pid, pid, &is_filtered, err);

	if (result == 0 && is_filtered)
		result = read_filters(&filters, pid, err);
	if (result == 0 && is_filtered)
		result = check_calls(&filters, pid, err);
	seccomp_free(&filters);
	return result;
}
