/*
 * Hardware counters, read with rdpmc. That faults unless the address space has an event mapped, and
 * only an event's own page tells which counter holds it just now. So each thread opens and maps its
 * own events, once whystall has seen that no seccomp filter would object. The mappings keep the
 * events alive with no descriptor, and owe nothing to whystall's staying alive.
 *
 * whystall ends the events by mapping zeros over their pages, perhaps while a thread is between
 * reading a page and its rdpmc. One disabled event, the anchor, stays mapped to keep that legal.
 */
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/mman.h>

#include "probe/calls/stub/stub.h"

#define MAX_ERRNO 4095
#define NO_FD (-1)
#define READ_ATTEMPTS 4

static long system_call(long number, long first, long second, long third, long fourth, long fifth)
{
	register long r10 __asm__("r10") = fourth;
	register long r8 __asm__("r8") = fifth;
	register long r9 __asm__("r9") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static bool failed(long result)
{
	return result < 0 && result >= -MAX_ERRNO;
}

static long open_event(const struct perf_event_attr *event, long leader)
{
	return system_call(__NR_perf_event_open, (long)event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static long map_event(long fd, uint64_t address)
{
	return system_call(__NR_mmap, (long)address, CALL_PAGE_BYTES, PROT_READ,
			   MAP_SHARED | (address ? MAP_FIXED : 0), fd);
}

static void close_event(long fd)
{
	if (fd >= 0)
		system_call(__NR_close, fd, 0, 0, 0, 0);
}

static long drop_anchor(void)
{
	static const struct perf_event_attr anchor = { .size = PERF_ATTR_SIZE_VER0,
						       .type = PERF_TYPE_HARDWARE,
						       .config = PERF_COUNT_HW_INSTRUCTIONS,
						       .disabled = 1,
						       .exclude_kernel = 1,
						       .exclude_hv = 1 };

	if (load(shared()->has_anchor))
		return 0;

	long fd = open_event(&anchor, NO_FD);
	long result = failed(fd) ? fd : map_event(fd, 0);

	close_event(fd);
	if (!failed(result))
		store(shared()->has_anchor, 1);
	return result;
}

static long reserve_banks(void)
{
	if (load(shared()->banks_address))
		return 0;

	long address = system_call(__NR_mmap, 0, CALL_BANKS * CALL_BANK_BYTES, PROT_READ,
				   MAP_PRIVATE | MAP_ANONYMOUS, NO_FD);

	if (!failed(address) && !exchange_if(shared()->banks_address, 0, address))
		system_call(__NR_munmap, address, CALL_BANKS * CALL_BANK_BYTES, 0, 0, 0);
	return address;
}

static volatile const struct perf_event_mmap_page *page_of(const struct call_thread *thread,
							   unsigned counter)
{
	uint64_t offset = thread->bank % CALL_BANKS * CALL_BANK_BYTES + counter * CALL_PAGE_BYTES;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it came from mmap */
	return (const void *)(shared()->banks_address + offset);
}

/* As one group, so that the kernel gives them their turns together. */
static long open_events(struct call_thread *thread)
{
	long leader = NO_FD;
	long result = 0;

	for (unsigned i = 0; i < shared()->settings.counter_count && !failed(result); i++) {
		long fd = open_event(&shared()->counters[i], leader);

		thread->failed_counter = i;
		result = failed(fd) ? fd : map_event(fd, (uint64_t)page_of(thread, i));
		if (!failed(result) && !page_of(thread, i)->cap_user_rdpmc)
			result = -ENOEXEC;
		if (i == 0)
			leader = fd;
		else
			close_event(fd);
	}
	close_event(leader);
	return result;
}

static void start_counting(struct call_thread *thread)
{
	long result = drop_anchor();

	if (!failed(result))
		result = reserve_banks();
	if (!failed(result))
		result = open_events(thread);
	thread->error = failed(result) ? (int32_t)-result : 0;
	store(thread->counting, failed(result) ? CALL_COUNTING_FAILED : CALL_COUNTING_ON);
}

/* The kernel changes the lock whenever it moves the event, which a context switch may do. */
static bool read_counter(volatile const struct perf_event_mmap_page *page, uint64_t *value,
			 uint64_t *stopped_ns)
{
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		uint32_t lock = page->lock;
		uint32_t index = page->index;
		unsigned unused_bits = (64 - page->pmc_width) % 64;

		if (!index || !page->cap_user_rdpmc)
			return false;

		uint64_t raw = __builtin_ia32_rdpmc((int)index - 1);

		*value = page->offset + (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
		*stopped_ns = page->time_enabled - page->time_running;
		if (page->lock == lock)
			return true;
	}
	return false;
}

bool whystall_read_counters(struct call_thread *thread, struct counter_reading *reading)
{
	if (load(thread->counting) == CALL_COUNTING_ALLOWED &&
	    exchange_if(thread->counting, CALL_COUNTING_ALLOWED, CALL_COUNTING_OPENING))
		start_counting(thread);
	if (load(thread->counting) != CALL_COUNTING_ON)
		return false;
	for (unsigned i = 0; i < CALL_COUNTERS; i++) {
		reading->values[i] = 0;
		if (i < shared()->settings.counter_count &&
		    !read_counter(page_of(thread, i), &reading->values[i], &reading->stopped_ns))
			return false;
	}
	return true;
}
