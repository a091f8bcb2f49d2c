#include "probe/thread_id.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "probe/borrow.h"

#define GLIBC_ROBUST_LIST_OFFSET 0x2e0
#define CALL_ARCH_PRCTL 158
#define GET_THREAD_POINTER 0x1003

struct enquiry {
	const struct memory *memory;
	struct call calls[2];
	uint64_t thread_pointer;
	int64_t tid;
};

/* glibc tells the kernel of a list in each thread's block, whose first word points to itself. */
static bool has_glibc_threads(const struct memory *memory)
{
	uint64_t list, self;
	size_t bytes;

	return syscall(SYS_get_robust_list, memory->pid, &list, &bytes) == 0 &&
	       memory_read(memory, list - GLIBC_ROBUST_LIST_OFFSET, &self, sizeof(self)) == 0 &&
	       self == list - GLIBC_ROBUST_LIST_OFFSET;
}

static int ask(struct borrowed *thread, void *context, struct error *err)
{
	struct enquiry *enquiry = context;

	enquiry->tid = borrowed_call(thread, &enquiry->calls[0], err);
	return enquiry->tid < 0 ? (int)enquiry->tid
				: (int)borrowed_call(thread, &enquiry->calls[1], err);
}

static bool holds_tid(const struct enquiry *enquiry, int offset)
{
	int32_t found;

	return memory_read(enquiry->memory, enquiry->thread_pointer + offset, &found,
			   sizeof(found)) == 0 &&
	       found == enquiry->tid;
}

/* A first thread learns its id just after it is set up. Only glibc has two self pointers by then.
 */
static int offset_to_come(const struct enquiry *enquiry)
{
	uint64_t words[3];

	if (memory_read(enquiry->memory, enquiry->thread_pointer, words, sizeof(words)) < 0 ||
	    words[0] != enquiry->thread_pointer)
		return 0;
	return words[2] == enquiry->thread_pointer ? GLIBC_TID_OFFSET : MUSL_TID_OFFSET;
}

int thread_id_offset(const struct memory *memory, uint64_t scratch_address, bool is_starting,
		     struct error *err)
{
	struct enquiry enquiry = {
		.memory = memory,
		.calls = { CALL(gettid, 0),
			   { "arch_prctl",
			     CALL_ARCH_PRCTL,
			     { GET_THREAD_POINTER, scratch_address } } },
	};
	struct errand errand = { .memory = memory,
				 .plan = enquiry.calls,
				 .plan_count = LENGTH(enquiry.calls),
				 .text = "",
				 .run = ask,
				 .context = &enquiry };

	if (has_glibc_threads(memory))
		return GLIBC_TID_OFFSET;

	int rc = borrow_run(&errand, err);
	if (rc < 0)
		return rc;
	memory_read(memory, scratch_address, &enquiry.thread_pointer, sizeof(uint64_t));
	if (holds_tid(&enquiry, MUSL_TID_OFFSET))
		return MUSL_TID_OFFSET;
	if (holds_tid(&enquiry, GLIBC_TID_OFFSET))
		return GLIBC_TID_OFFSET;
	if (is_starting && offset_to_come(&enquiry))
		return offset_to_come(&enquiry);
	return error_set(
		err, ENOTSUP,
		"cannot tell the threads of process %d apart: it uses neither glibc nor musl",
		memory->pid);
}
