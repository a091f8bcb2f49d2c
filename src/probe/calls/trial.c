/* Trying the stub and its marker on ourselves. */
#include "probe/calls/probe.h"

uint64_t call_median_ticks(const struct call_tally *tally)
{
	uint64_t durations[HISTOGRAM_BUCKETS];

	for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
		durations[i] = tally->counts.durations[i];
	return tally->begun ? (uint64_t)histogram_quantile(durations, HISTOGRAM_BUCKETS, 0.5) : 0;
}

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/calls/spec.h"
#include "probe/rehearsal.h"
#include "probe/thread_id.h"

#define CALLS_PER_ROUND 3000
#define MARKER_TRIALS 16
#define EXTENDED_FEATURES 0x80000001
#define HAS_RDTSCP (1 << 27)

/* The jumps are those that a patched function makes, to its thunk and back. */
__asm__(".pushsection .text\n"
	"trial_hooked:\n"
	"	jmp 1f\n"
	"	.balign 64\n"
	"1:	mov %r11, -72(%rsp)\n"
	"	mov %rdi, %r11\n"
	"	jmp *(%r11)\n"
	"	.balign 64\n"
	"trial_resumed:\n"
	"	jmp trial_empty\n"
	"	.balign 64\n"
	"trial_empty:\n"
	"	ret\n"
	".popsection");

typedef void trial_function(const struct hook_site *site);
__attribute__((visibility("hidden"))) trial_function trial_hooked, trial_resumed, trial_empty;

static __attribute__((noinline, no_sanitize("address", "undefined"))) int64_t
time_calls(trial_function *function, const struct hook_site *site)
{
	uint64_t start_ns = clock_now_ns();

	for (int i = 0; i < CALLS_PER_ROUND; i++)
		function(site);
	return (int64_t)(clock_now_ns() - start_ns);
}

static int64_t time_round(void *site)
{
	return time_calls(trial_hooked, site) - time_calls(trial_empty, site);
}

static void allow_own_counters(struct calls_shared *shared, const struct perf_event_attr *counters)
{
	pid_t tid = gettid();

	for (unsigned i = 0; i < shared->settings.counter_count; i++)
		shared->counters[i] = counters[i];
	shared->threads[tid % CALL_THREADS] =
		(struct call_thread){ .tid = tid, .counting = CALL_COUNTING_ALLOWED };
	shared->has_anchor = true; /* nothing is unmapped from under this thread */
}

static struct call_cost measure(const struct area *area)
{
	struct calls_shared *shared = area->data;
	struct hook_site site = {
		.entry = area->stub_address + ((const Elf64_Ehdr *)calls_stub_image)->e_entry,
		.target = (uintptr_t)trial_resumed,
		.number = 1,
	};

	shared->board.rules[site.number] =
		(struct call_rule){ .usual_ticks = 1, .margin_ticks = UINT32_MAX };

	uint64_t added_ns = rehearsal_median(time_round, &site);

	if (shared->banks_address) /* NOLINTNEXTLINE(performance-no-int-to-ptr): from mmap */
		munmap((void *)shared->banks_address, CALL_BANKS * CALL_BANK_BYTES);
	return (struct call_cost){ added_ns * PS_PER_NS / CALLS_PER_ROUND,
				   call_median_ticks(&shared->board.tallies[0]) };
}

struct call_cost calls_probe_cost(const struct call_settings *settings,
				  const struct perf_event_attr *counters)
{
	const struct area_spec spec = calls_area_spec();
	struct call_settings own = *settings;
	struct area area;

	if (!rehearsal_open(&area, &spec))
		return (struct call_cost){ 0 };
	own.tid_offset = GLIBC_TID_OFFSET;
	calls_probe_start(&area, &own);
	allow_own_counters(area.data, counters);

	struct call_cost cost = measure(&area);

	rehearsal_close(&area, &spec);
	return cost;
}

/* Every page fault must clear it, and it must mostly outlast a system call. */
static bool marker_works(void)
{
	size_t bytes = (size_t)MARKER_TRIALS * CALL_PAGE_BYTES;
	volatile char *pages =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int outlasted = 0, cleared = 0;

	if (pages == MAP_FAILED)
		return false;
	for (size_t i = 0; i < MARKER_TRIALS; i++) {
		call_marker_write(CALL_MARKER);
		getppid();
		outlasted += call_marker_read() == CALL_MARKER;
		pages[i * CALL_PAGE_BYTES] = 1;
		cleared += call_marker_read() == 0;
	}
	call_marker_write(0);
	munmap((void *)pages, bytes);
	return cleared == MARKER_TRIALS && outlasted > MARKER_TRIALS / 2;
}

void calls_probe_self_test(struct call_settings *settings)
{
	unsigned eax, ebx, ecx, features = 0;

	__get_cpuid(EXTENDED_FEATURES, &eax, &ebx, &ecx, &features);
	settings->reads_cpu = features & HAS_RDTSCP;
	settings->uses_marker = marker_works();
}

#else

struct call_cost calls_probe_cost(const struct call_settings *settings __attribute__((unused)),
				  const struct perf_event_attr *counters __attribute__((unused)))
{
	return (struct call_cost){ 0 };
}

void calls_probe_self_test(struct call_settings *settings __attribute__((unused)))
{
}

#endif
