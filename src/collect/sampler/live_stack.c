/*
 * The kernel copies a sample's stack in an interrupt, so it stops at the first page that would
 * fault. One kind is a page of a local array that was never filled. Another is any page that NUMA
 * balancing has hidden to see who uses it next: a loop never goes back to its callers' frames, so
 * every later sample would lack them. A read from outside takes the fault on the thread's behalf,
 * though from Linux 6.6 it sees a hidden page without one, and leaves it so. What it finds is of no
 * use to the sample that was cut, since the thread has moved on.
 */
#include "collect/sampler/live_stack.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/sampler/plan.h"

/* Under the default policy, such a fault may move the page to the node of whoever took it. */
static bool leave_default_policy(void)
{
	int policy = MPOL_DEFAULT;

	return syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) == 0 &&
	       policy == MPOL_DEFAULT && syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0UL) == 0;
}

ssize_t live_stack_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)address, size };
	bool has_left = leave_default_policy();
	ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);

	if (got < 0)
		got = -errno;
	/* A program that we launch would inherit the other. */
	if (has_left)
		syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0UL);
	return got;
}

void live_stack_reach(pid_t tid, const struct stack_copy *cut, uint64_t end)
{
	char ignored[DEEP_STACK_BYTES];
	uint64_t bytes = end - cut->address;

	if (bytes > cut->size && bytes <= sizeof(ignored))
		live_stack_read(tid, cut->address + cut->size, ignored, bytes - cut->size);
}
