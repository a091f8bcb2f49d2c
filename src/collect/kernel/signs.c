#include "collect/kernel/signs.h"

#include <errno.h>
#include <unistd.h>

#include "probe/guardian.h"

/* Of a tracepoint's common_flags: it fired in a hard or a soft interrupt. */
#define IN_INTERRUPT (0x08 | 0x10)

struct meaning {
	enum mark_type type;
	enum kernel_event_kind kind;
	const char *system;
	const char *event;
	const char *number_field;
	const char *name_field;
	const char *name;
};

/* clang-format off */
#define PAIR(kind, system, prefix, ...)				\
	{ MARK_ENTER, kind, system, prefix "_entry", __VA_ARGS__ },	\
	{ MARK_LEAVE, kind, system, prefix "_exit", NULL, NULL, NULL }

/* Each kernel has only some of these. */
static const struct meaning tracepoints[] = {
	/* x86-64. The kernel refuses to sample the end of irq_work, which would raise another. */
	PAIR(KERNEL_TIMER, "irq_vectors", "local_timer", NULL, NULL, "local timer"),
	PAIR(KERNEL_IPI, "irq_vectors", "call_function", NULL, NULL, "function call"),
	PAIR(KERNEL_IPI, "irq_vectors", "call_function_single", NULL, NULL, "function call"),
	PAIR(KERNEL_IPI, "irq_vectors", "reschedule", NULL, NULL, "reschedule"),
	PAIR(KERNEL_IPI, "irq_vectors", "x86_platform_ipi", NULL, NULL, "platform"),
	{ MARK_WHOLE, KERNEL_IPI, "irq_vectors", "irq_work_entry", NULL, NULL, "irq_work" },
	{ MARK_WHOLE, KERNEL_NMI, "nmi", "nmi_handler", "delta_ns", NULL, NULL },
	/* arm64, whose timer is an ordinary IRQ. */
	PAIR(KERNEL_IPI, "ipi", "ipi", NULL, "reason", NULL),

	PAIR(KERNEL_IRQ, "irq", "irq_handler", "irq", "name", NULL),
	PAIR(KERNEL_SOFTIRQ, "irq", "softirq", "vec", NULL, NULL),
	{ MARK_ENTER, KERNEL_SYSCALL, "raw_syscalls", "sys_enter", "id", NULL, NULL },
	{ MARK_LEAVE, KERNEL_SYSCALL, "raw_syscalls", "sys_exit", NULL, NULL, NULL },
	{ MARK_ENTER, KERNEL_SIGNAL, "signal", "signal_deliver", "sig", NULL, NULL },
	{ MARK_SUCCESSOR, KERNEL_PREEMPTED, "sched", "sched_switch", "next_pid", "next_comm", NULL },
	{ MARK_WAKE, KERNEL_BLOCKED, "sched", "sched_waking", "pid", NULL, NULL },
};
/* clang-format on */

/* Software events bracket a fault on every processor, and need no privilege. */
static const struct meaning fault_begins = { .type = MARK_ENTER, .kind = KERNEL_PAGE_FAULT };
static const struct meaning fault_ends = { .type = MARK_LEAVE, .kind = KERNEL_PAGE_FAULT };

/* An event needs its end too, which comes later in the table. A signal's is a system call. */
static bool completes_kind(const struct meaning *meaning)
{
	return meaning->type != MARK_ENTER || meaning->kind == KERNEL_SIGNAL;
}

static int add_if_allowed(struct signs *signs, struct sign sign, struct error *err)
{
	struct perf_event_attr disabled = sign.attr;

	disabled.disabled = 1;
	sign.anchor_fd = perf_event_open(&disabled, PERF_SELF, PERF_ANY_CPU, err);
	if (sign.anchor_fd < 0)
		return sign.anchor_fd;
	*array_push(&signs->list) = sign;
	if (completes_kind(sign.meaning))
		signs->kinds |= KERNEL_BIT(sign.meaning->kind);
	return 0;
}

static int add_faults(struct signs *signs, struct error *err)
{
	static const uint64_t configs[] = { PERF_COUNT_SW_PAGE_FAULTS,
					    PERF_COUNT_SW_PAGE_FAULTS_MIN,
					    PERF_COUNT_SW_PAGE_FAULTS_MAJ };
	int rc = 0;

	for (size_t i = 0; i < LENGTH(configs) && rc == 0; i++) {
		struct sign sign = { .attr = kernel_sample_describe(PERF_TYPE_SOFTWARE, configs[i]),
				     .meaning = i ? &fault_ends : &fault_begins };

		rc = add_if_allowed(signs, sign, err);
	}
	return rc;
}

static struct tep_format_field *field(struct tep_event *event, const char *name)
{
	return name ? tep_find_any_field(event, name) : NULL;
}

static int add_tracepoint(struct signs *signs, const struct meaning *meaning, struct error *err)
{
	struct tep_event *event = tracefs_event(&signs->tracefs, meaning->system, meaning->event);

	if (!event)
		return error_set(err, ENOENT, "cannot read the tracepoint %s", meaning->event);

	struct sign sign = {
		.attr = kernel_sample_describe(PERF_TYPE_TRACEPOINT, event->id),
		.meaning = meaning,
		.number = field(event, meaning->number_field),
		.name = field(event, meaning->name_field),
	};

	sign.attr.sample_type |= PERF_SAMPLE_RAW;
	sign.attr.exclude_kernel = 0;
	signs->flags = field(event, "common_flags");
	signs->kernel_tid = field(event, "common_pid");
	return add_if_allowed(signs, sign, err);
}

int signs_open(struct signs *signs, struct error *err)
{
	*signs = (struct signs){ .tracefs.fd = -1 };

	int rc = add_faults(signs, err) ?: tracefs_open(&signs->tracefs, err);
	if (rc < 0)
		return rc;

	size_t faults = signs->list.count;
	for (size_t i = 0; i < LENGTH(tracepoints); i++)
		rc = add_tracepoint(signs, &tracepoints[i], err);
#ifdef __aarch64__
	if (signs->kinds & KERNEL_BIT(KERNEL_IRQ))
		signs->kinds |= KERNEL_BIT(KERNEL_TIMER);
#endif
	return signs->list.count > faults ? 0 : rc;
}

static void just_exit(void *context __attribute__((unused)))
{
}

/*
 * Closing a tracepoint's last event waits for every CPU, some 50 ms each time. A guardian holds
 * copies until we have ended, and then does that waiting as it exits.
 */
void signs_close(struct signs *signs)
{
	ARRAY(int) fds = { 0 };
	struct guardian heir = { 0 };
	struct error ignored;
	bool is_slow = false;

	array_each(sign, &signs->list) {
		*array_push(&fds) = sign->anchor_fd;
		is_slow |= sign->attr.type == PERF_TYPE_TRACEPOINT;
	}
	if (is_slow)
		guardian_start(&heir, just_exit, NULL, fds.items, fds.count, &ignored);
	array_each(fd, &fds)
		close(*fd);
	array_free(&fds);
	array_free(&signs->list);
	tracefs_close(&signs->tracefs);
}

const struct sign *signs_timer(const struct signs *signs)
{
	array_each(sign, &signs->list)
		if (sign->meaning->kind == KERNEL_TIMER && sign->meaning->type == MARK_LEAVE)
			return sign;
	return NULL;
}

enum kernel_event_kind sign_kind(const struct sign *sign)
{
	return sign->meaning->kind;
}

static int64_t number_in(struct tep_format_field *number, const char *fields)
{
	int64_t value = 0;

	if (!number)
		return 0;
	/* Fields are not aligned, and both processors are little-endian. */
	memcpy(&value, fields + number->offset, number->size < 8 ? number->size : 8);
	return value;
}

static const char *name_in(struct signs *signs, struct tep_format_field *name, const char *fields)
{
	if (name->flags & TEP_FIELD_IS_DYNAMIC)
		return fields + (uint16_t)number_in(name, fields);
	if (name->flags & TEP_FIELD_IS_ARRAY)
		return fields + name->offset;
	return tracefs_string(&signs->tracefs, number_in(name, fields));
}

/* It fires in the waker. The sleeper's id is the kernel's own, so no use in a PID namespace. */
static struct mark turn_to_sleeper(const struct signs *signs, struct mark mark, const char *fields)
{
	if (number_in(signs->kernel_tid, fields) != mark.tid)
		return (struct mark){ 0 };

	bool in_interrupt = number_in(signs->flags, fields) & IN_INTERRUPT;
	pid_t waker = mark.tid;

	mark.tid = (pid_t)mark.number;
	mark.number = in_interrupt ? WOKEN_BY_INTERRUPT : waker;
	return mark;
}

struct mark signs_read(struct signs *signs, const struct sign *sign,
		       const struct kernel_sample *sample)
{
	const char *fields = sample->rest + sizeof(uint32_t); /* after their size */
	struct mark mark = {
		.type = sign->meaning->type,
		.kind = sign->meaning->kind,
		.pid = (pid_t)sample->pid,
		.tid = (pid_t)sample->tid,
		.time_ns = sample->time_ns,
		.number = number_in(sign->number, fields),
		.name = sign->name ? name_in(signs, sign->name, fields) : sign->meaning->name,
		.address = sample->address,
		.instruction = sample->instruction,
	};

	return mark.type == MARK_WAKE ? turn_to_sleeper(signs, mark, fields) : mark;
}
