#include "collect/calls/uprobes/thread.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/privilege.h"
#include "collect/perf/decode.h"
#include "collect/perf/event.h"

#define PMU "/sys/bus/event_source/devices/uprobe"
#define RETURN_PROBE 1 /* the bit that format/retprobe names */
#define LARGEST_SAMPLE_BYTES 256

#define REGISTER(number) (UINT64_C(1) << (number))

/* RETURNS_TO holds the return address wherever a call's end is caught. */
#ifdef __x86_64__
enum {
	STACK = PERF_REG_X86_SP,
	RETURNS_TO = PERF_REG_X86_IP,
	POPPED_BYTES = 8
};
static const uint8_t argument_registers[CALL_ARGUMENTS] = {
	PERF_REG_X86_DI, PERF_REG_X86_SI, PERF_REG_X86_DX,
	PERF_REG_X86_CX, PERF_REG_X86_R8, PERF_REG_X86_R9,
};
#else
enum {
	STACK = PERF_REG_ARM64_SP,
	RETURNS_TO = PERF_REG_ARM64_LR,
	POPPED_BYTES = 0
};
static const uint8_t argument_registers[CALL_ARGUMENTS] = { 0, 1, 2, 3, 4, 5 };
#endif

/* The bits above these may hold a signature. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

struct sample {
	struct perf_event_header header;
	struct perf_origin origin;
	uint64_t abi;
	uint64_t registers[];
};

static uint64_t register_mask(bool with_arguments)
{
	uint64_t mask = REGISTER(STACK) | REGISTER(RETURNS_TO);

	for (int i = 0; i < CALL_ARGUMENTS && with_arguments; i++)
		mask |= REGISTER(argument_registers[i]);
	return mask;
}

static uint64_t register_in(const struct sample *sample, uint64_t mask, unsigned number)
{
	return sample->registers[__builtin_popcountll(mask & (REGISTER(number) - 1))];
}

static int describe(struct perf_event_attr *attr, struct error *err)
{
	long type;

	if (file_read_number(&type, PMU "/type") < 0) {
		error_set(err, ENOTSUP, "this kernel has no uprobes to time functions with");
		error_remedy(err, "use a kernel built with CONFIG_UPROBE_EVENTS, or mark the code "
				  "with whystall.h");
		return -ENOTSUP;
	}
	*attr = perf_event_describe(type, 0);
	attr->disabled = 0;
	attr->exclude_kernel = 0; /* older kernels take every probe for the kernel's */
	attr->sample_period = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = register_mask(false);
	return 0;
}

/* The kernel checks our rights before it looks at the path. */
int uprobes_available(struct error *err)
{
	struct perf_event_attr attr;
	int rc = describe(&attr, err);

	if (rc < 0)
		return rc;
	rc = perf_event_open(&attr, PERF_SELF, PERF_ANY_CPU, err);
	if (rc == -EINVAL)
		return 0;
	if (rc != -EACCES && rc != -EPERM)
		return rc;
	error_set(err, EPERM, "timing functions by uprobes needs the capability CAP_SYS_ADMIN");
	error_remedy(err, "run as root, or mark the code with whystall.h, which needs no rights");
	privilege_advise(err, CAP_SYS_ADMIN);
	return -EPERM;
}

static int add_probe(struct probed_thread *thread, const struct uprobe_plan *plan,
		     enum hit_kind kind, uint64_t offset, struct error *err)
{
	struct uprobe probe = { .function = plan->function, .kind = kind };
	struct perf_event_attr attr;
	int rc = describe(&attr, err);

	if (rc < 0)
		return rc;
	attr.config = kind == HIT_RETURNED ? RETURN_PROBE : 0;
	attr.uprobe_path = (uintptr_t)plan->path;
	attr.probe_offset = offset;
	attr.sample_regs_user = register_mask(kind == HIT_ENTRY && thread->keeps_arguments);
	probe.fd = perf_event_open(&attr, thread->tid, PERF_ANY_CPU, err);
	if (probe.fd < 0)
		return probe.fd;

	if (!thread->ring.control)
		rc = perf_ring_map(&thread->ring, probe.fd, thread->ring_bytes, err);
	else if (ioctl(probe.fd, PERF_EVENT_IOC_SET_OUTPUT, thread->probes.items[0].fd) < 0)
		rc = error_errno(err, "cannot connect a uprobe to its buffer");
	if (rc < 0) {
		close(probe.fd);
		return rc;
	}
	ioctl(probe.fd, PERF_EVENT_IOC_ID, &probe.event_id);
	*array_push(&thread->probes) = probe;
	return 0;
}

/* The entry comes last, so that no call begins whose end could be missed. */
int probed_thread_add(struct probed_thread *thread, const struct uprobe_plan *plan,
		      struct error *err)
{
	int rc = plan->exits.count ? 0 : add_probe(thread, plan, HIT_RETURNED, plan->offset, err);

	for (size_t i = 0; i < plan->exits.count && rc == 0; i++)
		rc = add_probe(thread, plan, HIT_RETURNING, plan->exits.offsets[i], err);
	return rc ?: add_probe(thread, plan, HIT_ENTRY, plan->offset, err);
}

static const struct uprobe *probe_with_id(const struct probed_thread *thread, uint64_t event_id)
{
	array_each(probe, &thread->probes)
		if (probe->event_id == event_id)
			return probe;
	return NULL;
}

static void take_sample(struct probed_thread *thread, const struct sample *sample)
{
	const struct uprobe *probe = probe_with_id(thread, sample->origin.event_id);

	if (!probe || sample->abi != PERF_SAMPLE_REGS_ABI_64)
		return;

	bool has_arguments = probe->kind == HIT_ENTRY && thread->keeps_arguments;
	uint64_t mask = register_mask(has_arguments);
	struct hit hit = {
		.kind = probe->kind,
		.function = probe->function,
		.time_ns = sample->origin.time_ns,
		.cpu = sample->origin.cpu,
		.stack = register_in(sample, mask, STACK) -
			 (probe->kind == HIT_RETURNED ? POPPED_BYTES : 0),
		.has_arguments = has_arguments,
	};

	/* Where a call pushes its return address, the entry does not have it in a register. */
	if (POPPED_BYTES ? probe->kind == HIT_RETURNED : probe->kind != HIT_RETURNED)
		hit.return_address = register_in(sample, mask, RETURNS_TO) & ADDRESS_MASK;
	for (int i = 0; i < CALL_ARGUMENTS && has_arguments; i++)
		hit.arguments[i] = register_in(sample, mask, argument_registers[i]);
	pairing_take(&thread->pairing, &hit);
}

void probed_thread_read(struct probed_thread *thread)
{
	static uint64_t spare[PERF_RECORD_MAX_BYTES / sizeof(uint64_t)];

	if (!thread->ring.control)
		return;

	uint64_t head = perf_ring_head(&thread->ring), at = perf_ring_tail(&thread->ring);

	/* A loss is announced only ahead of the next record, and there may never be one. */
	if (head - at > thread->ring.bytes - LARGEST_SAMPLE_BYTES)
		thread->lost_records = MAX(thread->lost_records, 1);
	while (at < head) {
		const struct perf_event_header *record = perf_ring_record(&thread->ring, at, spare);

		if (record->type == PERF_RECORD_SAMPLE) {
			take_sample(thread, (const struct sample *)record);
		} else if (record->type == PERF_RECORD_LOST) {
			thread->announced_losses += ((const struct perf_lost *)record)->count;
			pairing_forget(&thread->pairing);
		}
		at += record->size;
	}
	perf_ring_release(&thread->ring, head);
	thread->lost_records = MAX(thread->lost_records, thread->announced_losses);
}

bool probed_thread_has_ended(const struct probed_thread *thread)
{
	if (!thread->probes.count)
		return kill(thread->tid, 0) < 0 && errno == ESRCH;
	return poll(&(struct pollfd){ .fd = thread->probes.items[0].fd }, 1, 0) > 0;
}

void probed_thread_finish(struct probed_thread *thread, fd_list *to_close)
{
	uint64_t lost = 0;

	array_each(probe, &thread->probes) {
		ioctl(probe->fd, PERF_EVENT_IOC_DISABLE, 0);
		lost += perf_event_lost(probe->fd);
		*array_push(to_close) = probe->fd;
	}
	probed_thread_read(thread);
	thread->lost_records = MAX(thread->lost_records, lost);
	perf_ring_unmap(&thread->ring);
	array_free(&thread->probes);
	pairing_free(&thread->pairing);
}
