/* This is a file of its own because older kernels' sched/types.h clashes with libc's sched.h. */
#include "base/slice.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/syscall.h>
#include <unistd.h>

void slice_request(uint64_t ns)
{
	struct sched_attr attr = { 0 };

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) < 0 ||
	    attr.sched_policy != SCHED_NORMAL)
		return;
	attr.sched_runtime = ns;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}
