#include "probe/resume.h"

#include <errno.h>
#include <linux/rseq.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

/* What an interrupted call returns inside the kernel, where a tracer can see it. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR = 513,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
};

#define SYSCALL_INSTRUCTION_BYTES 2

/* Newer than the oldest headers that we build with. */
#define CALL_EPOLL_PWAIT2 441
#define GET_RSEQ_CONFIGURATION 0x420f

static bool failed_with(const struct user_regs_struct *regs, int code)
{
	return (int)regs->orig_rax != -1 && (int64_t)regs->rax == -code;
}

/* Whether EINTR means that the call did nothing, or that the kernel restarts it when untimed. */
static bool can_repeat(int number)
{
	switch (number) {
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case CALL_EPOLL_PWAIT2:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
	case SYS_sendfile:
	case SYS_splice:
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
		return true;
	default:
		return false;
	}
}

void resume_hide_interruption(struct user_regs_struct *regs)
{
	if (failed_with(regs, EINTR) && can_repeat((int)regs->orig_rax))
		regs->rax = -ERESTARTNOHAND;
}

void resume_avoid_restart_syscall(struct user_regs_struct *regs)
{
	if (failed_with(regs, ERESTART_RESTARTBLOCK))
		regs->rax = -ERESTARTNOHAND;
}

void resume_abort_rseq(struct user_regs_struct *regs, pid_t tid, const struct memory *memory)
{
	struct {
		uint64_t address;
		uint32_t others[4];
	} registered = { 0 };
	struct rseq_cs section;
	uint64_t section_address;

	if (ptrace(GET_RSEQ_CONFIGURATION, tid, sizeof(registered), &registered) < 0 ||
	    memory_read(memory, registered.address + offsetof(struct rseq, rseq_cs),
			&section_address, sizeof(section_address)) < 0 ||
	    memory_read(memory, section_address, &section, sizeof(section)) < 0)
		return;
	if (regs->rip - section.start_ip < section.post_commit_offset)
		regs->rip = section.abort_ip;
}

void resume_restart_call(struct user_regs_struct *regs)
{
	if (failed_with(regs, ERESTART_RESTARTBLOCK))
		regs->rax = SYS_restart_syscall;
	else if (failed_with(regs, ERESTARTSYS) || failed_with(regs, ERESTARTNOINTR) ||
		 failed_with(regs, ERESTARTNOHAND))
		regs->rax = regs->orig_rax;
	else
		return;
	regs->rip -= SYSCALL_INSTRUCTION_BYTES;
}
