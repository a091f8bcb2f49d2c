/*
 * A filter is a classic BPF program over the call's number and arguments. We must know its answer
 * to the last call before we make the first, when addresses and descriptors are not yet known. So
 * values here may be unknown, a branch on one is followed both ways, and a call is allowed only if
 * every path allows it. Jumps go forward only, so one pass that merges the paths into each
 * instruction covers them all.
 */
#include "probe/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/privilege.h"
#include "probe/permission.h"

/* A value is 32 bits, or this. */
#ifdef __x86_64__
#define OWN_AUDIT_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_AUDIT_ARCH AUDIT_ARCH_AARCH64
#endif

#define UNKNOWN UINT64_MAX

enum {
	REGISTER_A = BPF_MEMWORDS,
	REGISTER_X,
	CELLS
};

struct machine {
	bool reached;
	uint64_t cells[CELLS]; /* the scratch words, then the two registers */
};

static uint64_t load_field(const struct call *call, uint32_t offset)
{
	uint32_t within_args = offset - offsetof(struct seccomp_data, args);

	if (offset == offsetof(struct seccomp_data, nr))
		return call->number;
	if (offset == offsetof(struct seccomp_data, arch))
		return OWN_AUDIT_ARCH;
	if (within_args >= sizeof(call->args))
		return UNKNOWN;
	uint64_t arg = call->args[within_args / sizeof(arg)];
	if (arg == CALL_UNKNOWN)
		return UNKNOWN;
	return within_args % sizeof(arg) ? arg >> 32 : (uint32_t)arg;
}

static uint64_t load(const struct machine *machine, struct sock_filter op, const struct call *call)
{
	switch (BPF_MODE(op.code)) {
	case BPF_ABS:
		return load_field(call, op.k);
	case BPF_IMM:
		return op.k;
	case BPF_MEM:
		return machine->cells[op.k % BPF_MEMWORDS];
	default:
		return UNKNOWN;
	}
}

static uint64_t compute(int operation, uint32_t a, uint32_t b)
{
	switch (operation) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return (uint32_t)(a * b);
	case BPF_DIV:
		return a / b;
	case BPF_AND:
		return a & b;
	case BPF_OR:
		return a | b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return b < 32 ? a << b : UNKNOWN;
	case BPF_RSH:
		return b < 32 ? a >> b : UNKNOWN;
	default:
		return UNKNOWN;
	}
}

static bool holds(int comparison, uint32_t a, uint32_t b)
{
	switch (comparison) {
	case BPF_JEQ:
		return a == b;
	case BPF_JGT:
		return a > b;
	case BPF_JGE:
		return a >= b;
	default:
		return a & b;
	}
}

/* Adds a path to an instruction, counted from the next. False if there is no such instruction. */
static bool flow(const struct machine *from, struct machine *rest, size_t rest_count, size_t skip)
{
	if (skip >= rest_count)
		return false;
	struct machine *to = &rest[skip];
	if (!to->reached)
		*to = *from;
	for (int i = 0; i < CELLS; i++)
		if (to->cells[i] != from->cells[i])
			to->cells[i] = UNKNOWN;
	return true;
}

static bool is_permission(uint64_t result)
{
	uint32_t action = result & SECCOMP_RET_ACTION_FULL;

	return result != UNKNOWN && (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG);
}

/* Runs one instruction. False if the call might be denied here. */
static bool step(struct machine *machine, size_t rest_count, struct sock_filter op,
		 const struct call *call)
{
	struct machine *rest = machine + 1;
	uint64_t *a = &machine->cells[REGISTER_A];
	uint64_t *x = &machine->cells[REGISTER_X];
	uint64_t operand = BPF_SRC(op.code) == BPF_X ? *x : op.k;
	bool known = *a != UNKNOWN && operand != UNKNOWN;
	int operation = BPF_OP(op.code);

	switch (BPF_CLASS(op.code)) {
	case BPF_RET:
		return is_permission(BPF_RVAL(op.code) == BPF_A ? *a : op.k);
	case BPF_JMP:
		if (operation == BPF_JA)
			return flow(machine, rest, rest_count, op.k);
		if (known)
			return flow(machine, rest, rest_count,
				    holds(operation, *a, operand) ? op.jt : op.jf);
		return flow(machine, rest, rest_count, op.jt) &&
		       flow(machine, rest, rest_count, op.jf);
	case BPF_ALU:
		/* Dividing by zero ends the filter with a verdict of "kill". */
		if (operation == BPF_DIV && (operand == 0 || operand == UNKNOWN))
			return false;
		*a = known ? compute(operation, *a, operand) : UNKNOWN;
		break;
	case BPF_LD:
	case BPF_LDX:
		*(BPF_CLASS(op.code) == BPF_LD ? a : x) = load(machine, op, call);
		break;
	case BPF_ST:
	case BPF_STX:
		machine->cells[op.k % BPF_MEMWORDS] = BPF_CLASS(op.code) == BPF_ST ? *a : *x;
		break;
	default:
		*a = *x = BPF_MISCOP(op.code) == BPF_TAX ? *a : *x;
	}
	return flow(machine, rest, rest_count, 0);
}

static bool filter_allows(const struct sock_fprog *filter, const struct call *call)
{
	struct machine *machines = alloc_zeroed(filter->len + 1, sizeof(*machines));
	bool allowed = filter->len > 0;

	machines[0].reached = true;
	for (size_t i = 0; allowed && i < filter->len; i++)
		if (machines[i].reached)
			allowed = step(&machines[i], filter->len - i - 1, filter->filter[i], call);
	free(machines);
	return allowed;
}

bool seccomp_allows(const seccomp_filters *filters, const struct call *call)
{
	array_each(filter, filters)
		if (!filter_allows(filter, call))
			return false;
	return true;
}

static int refuse_unreadable(pid_t pid, const char *reason, struct error *err)
{
	error_set(err, EPERM,
		  "process %d has a seccomp filter that might kill it for loading a probe, and %s",
		  pid, reason);
	error_remedy(err, "run whystall as root outside any seccomp sandbox, "
			  "or run the program without its filter");
	privilege_advise(err, CAP_SYS_ADMIN);
	return -EPERM;
}

int seccomp_precheck(pid_t pid, pid_t tid, bool *filtered, struct error *err)
{
	struct credentials ours;
	struct credentials theirs;

	if (credentials_read(&theirs, pid, tid) < 0)
		return error_set(err, ESRCH, "cannot read the status of thread %d", tid);
	*filtered = theirs.seccomp_mode != SECCOMP_MODE_DISABLED;
	if (!*filtered)
		return 0;
	if (theirs.seccomp_mode != SECCOMP_MODE_FILTER) {
		error_set(err, EPERM,
			  "process %d is in strict seccomp mode, so loading a probe would kill it",
			  pid);
		error_remedy(err, "run the program without seccomp");
		return -EPERM;
	}
	if (credentials_read(&ours, getpid(), getpid()) < 0 ||
	    !credentials_can(&ours, CAP_SYS_ADMIN))
		return refuse_unreadable(pid, "reading the filter needs CAP_SYS_ADMIN", err);
	if (ours.seccomp_mode != SECCOMP_MODE_DISABLED)
		return refuse_unreadable(pid, "whystall, under seccomp itself, may not read it",
					 err);
	return 0;
}

int seccomp_read(seccomp_filters *filters, pid_t pid, pid_t tid, struct error *err)
{
	struct sock_filter *code = NULL;
	long length;

	for (;;) {
		code = alloc_zeroed(BPF_MAXINSNS, sizeof(*code));
		length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, filters->count, code);
		if (length < 0)
			break;
		*array_push(filters) = (struct sock_fprog){ .len = length, .filter = code };
	}
	bool complete = errno == ENOENT && filters->count > 0;
	free(code);
	return complete ? 0 : refuse_unreadable(pid, "the kernel will not show the filter", err);
}

void seccomp_free(seccomp_filters *filters)
{
	array_each(filter, filters)
		free(filter->filter);
	array_free(filters);
}
