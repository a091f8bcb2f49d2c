/* What a marked program runs at each end of a region while whystall wants it timed. */
#include <asm/unistd.h>
#include <linux/mman.h>

#include "probe/calls/marker.h"
#include "probe/regions/shared.h"
#include "probe/stub.h"

/* A page fault on posting a slow call would fall inside any outer region. whystall maps the rest.
 */
#define FIRST_ENTRIES 400

struct frame {
	whystall_entry *entry;
	struct call_tally *tally; /* NULL if it is not being timed after all */
	uint64_t wanted;
	void *caller;
	struct call_timing timing;
} __attribute__((may_alias));

struct thread {
	uint64_t secret; /* of the segment that tid was learnt under: a forked child gets another */
	uint64_t tid;
} __attribute__((may_alias));

_Static_assert(sizeof(struct frame) <= sizeof(struct whystall_region), "the frame must fit");

whystall_entry regions_entry;

static inline char *segment(void)
{
	return stub_area() - REGIONS_STUB_OFFSET;
}

static inline struct regions_own *own(void)
{
	return (struct regions_own *)(segment() + REGIONS_OWN_OFFSET);
}

static inline struct regions_shared *shared(void)
{
	return (struct regions_shared *)(segment() + REGIONS_SHARED_OFFSET);
}

#ifdef __x86_64__

static bool make_private(void *page)
{
	register long flags __asm__("r10") = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	register long fd __asm__("r8") = -1;
	register long offset __asm__("r9") = 0;
	long result = __NR_mmap;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(page), "S"(REGIONS_LARGEST_PAGE), "d"(PROT_READ | PROT_WRITE),
			   "r"(flags), "r"(fd), "r"(offset)
			 : "rcx", "r11", "memory");
	return result > 0;
}

/* Without the fence the counter is read before the work is done. */
static inline uint64_t read_closing_ticks(void)
{
	__asm__ volatile("lfence" ::: "memory");
	return regions_read_ticks();
}

#else

static bool make_private(void *page)
{
	register long result __asm__("x0") = (long)page;
	register long bytes __asm__("x1") = REGIONS_LARGEST_PAGE;
	register long protection __asm__("x2") = PROT_READ | PROT_WRITE;
	register long flags __asm__("x3") = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	register long fd __asm__("x4") = -1;
	register long offset __asm__("x5") = 0;
	register long number __asm__("x8") = __NR_mmap;

	__asm__ volatile("svc 0"
			 : "+r"(result)
			 : "r"(bytes), "r"(protection), "r"(flags), "r"(fd), "r"(offset),
			   "r"(number)
			 : "memory");
	return result > 0;
}

#define read_closing_ticks regions_read_ticks

#endif

static void touch(const void *start, const void *end)
{
	for (const volatile char *at = start; at < (const char *)end; at += CALL_PAGE_BYTES)
		(void)*at;
}

static void settle_in(void)
{
	if ((uint64_t)whystall_system_call_(__NR_getpid, 0, 0, 0) != shared()->pid ||
	    !make_private(own()) ||
	    whystall_system_call_(__NR_madvise, (uintptr_t)own(), REGIONS_LARGEST_PAGE,
				  MADV_WIPEONFORK) < 0)
		return;
	own()->is_target = true;
	shared()->attached_at = (uintptr_t)segment();
	touch(&shared()->board.entries_taken, &shared()->board.entry_states[FIRST_ENTRIES]);
	touch(shared()->board.entries, &shared()->board.entries[FIRST_ENTRIES]);
}

static inline uint32_t own_tid(struct thread *thread)
{
	uint64_t secret = ((const struct whystall_probe *)segment())->secret;

	if (unlikely(thread->secret != secret)) {
		thread->tid = whystall_system_call_(__NR_gettid, 0, 0, 0);
		store(thread->secret, secret);
	}
	return thread->tid;
}

static inline bool is_current(uint64_t wanted)
{
	return own()->is_target && wanted / CALL_FUNCTIONS == load(shared()->session);
}

static inline struct regions_mark *mark_of(uint32_t tid)
{
	return &shared()->marks[tid % REGIONS_MARKS];
}

static void begin(struct frame *frame, struct whystall_site *site, struct thread *thread,
		  void *caller)
{
	uint64_t wanted = load(site->wanted);

	frame->tally = NULL;
	if (unlikely(!is_current(wanted) || !load(shared()->lease_end_ticks))) {
		exchange_if(site->wanted, wanted, 0);
		return;
	}

	uint32_t tid = own_tid(thread);
	struct call_tally *tally =
		call_board_tally(&shared()->board, call_key(tid, wanted % CALL_FUNCTIONS));

	if (unlikely(!tally))
		return;
	frame->tally = tally;
	frame->wanted = wanted;
	frame->caller = caller;
	call_prepare(tally, &frame->timing);
	if (unlikely(call_marker_read() == 0) && shared()->uses_marker)
		*mark_of(tid) = (struct regions_mark){ tid, call_marker_renew() };
	call_start(tally, &frame->timing, regions_read_ticks());
	if (unlikely(frame->timing.start > load(shared()->lease_end_ticks)))
		exchange_if(site->wanted, wanted, 0);
}

static __attribute__((noinline)) void keep(const struct frame *frame, uint64_t now)
{
	uint32_t tid = call_key_tid(frame->tally->key);
	const struct regions_mark *mark = mark_of(tid);
	bool is_marked = shared()->uses_marker && (!mark->tid || mark->tid == tid);
	unsigned marker_flags = is_marked ? call_marker_flags(mark->ticks, &frame->timing) : 0;
	struct call_entry *slow =
		call_board_reserve(&shared()->board, frame->tally, &frame->timing, now);

	if (!slow)
		return;
	slow->flags = marker_flags;
	slow->return_address = (uintptr_t)frame->caller;
	if (shared()->reads_cpu)
		call_note_cpu(slow);
	call_board_publish(&shared()->board, slow);
}

static void end(struct frame *frame, struct thread *thread)
{
	uint64_t now = read_closing_ticks();

	if (unlikely(!frame->tally || !is_current(frame->wanted)))
		return;

	uint64_t key = call_key(own_tid(thread), frame->wanted % CALL_FUNCTIONS);

	/* A coroutine can end its region on another thread, and a tally has only one writer. */
	if (unlikely(frame->tally->key != key))
		frame->tally = call_board_tally(&shared()->board, key);
	if (likely(frame->tally) && unlikely(call_end(frame->tally, &frame->timing, now)))
		keep(frame, now);
}

void regions_entry(struct whystall_region *region, struct whystall_site *site,
		   uint64_t *thread_words, void *caller)
{
	if (site)
		begin((struct frame *)region, site, (struct thread *)thread_words, caller);
	else if (region)
		end((struct frame *)region, (struct thread *)thread_words);
	else
		settle_in();
}
