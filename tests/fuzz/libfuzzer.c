/* One program holds every target, since they share most of their code. */
#include <signal.h>
#include <sys/param.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "mutate.h"
#include "recording/chunk.h"

/* One mutation in so many is of a recording's plain bytes, which tries its framing. */
#define FRAMING_ODDS 16

/* libFuzzer's limits are by the wall clock, which says little on a busy machine. */
#define MOST_CPU_S 4
#define DEAR_CLOCKS (CLOCKS_PER_SEC / 25)

/* The linker's names for the ends of libFuzzer's counters. */
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];

static const struct target *target = targets;

static void report_hang(int signal __attribute__((unused)))
{
	static const char message[] = "an input takes too much CPU time\n";

	(void)!write(STDERR_FILENO, message, strlen(message));
	abort();
}

/* So `ulimit -S -t` ends a run in good order. */
static void finish(int signal __attribute__((unused)))
{
	raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	const char *name = getenv("WHYSTALL_FUZZ_TARGET") ?: "";

	signal(SIGPROF, report_hang);
	signal(SIGXCPU, finish);
	while (target->name && strcmp(target->name, name) != 0)
		target++;
	if (target->name)
		return 0;
	fprintf(stderr, "WHYSTALL_FUZZ_TARGET must name a folder of tests/fuzz/seeds\n");
	exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	clock_t start = clock();

	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MOST_CPU_S }, NULL);
	target_run(target, (struct input){ bytes, size });
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	/* Hide what a dear input reached, lest it be kept and its offspring take all the time. */
	if (clock() - start > DEAR_CLOCKS)
		memset(__start___sancov_cntrs, 0, __stop___sancov_cntrs - __start___sancov_cntrs);
	return 0;
}

/* Takes over the bytes. */
static size_t hand_over(uint8_t *out, size_t most_bytes, byte_buffer bytes)
{
	size_t size = MIN(bytes.count, most_bytes);

	memcpy(out, bytes.items, size);
	array_free(&bytes);
	return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most_bytes, unsigned seed)
{
	struct input input = { bytes, size };

	if (!input_starts_with(input, FILE_MAGIC) || seed % FRAMING_ODDS == 0)
		return LLVMFuzzerMutate(bytes, size, most_bytes);
	srandom(seed);
	return hand_over(bytes, most_bytes, recording_mutate(input));
}

/* Half of all mutations come here, which is too many. Giving nothing has another tried. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
				 size_t other_size, uint8_t *out, size_t most_bytes, unsigned seed)
{
	struct input input = { bytes, size };

	if (!input_starts_with(input, FILE_MAGIC) || seed % 4)
		return 0;
	srandom(seed);
	return hand_over(out, most_bytes,
			 recording_cross(input, (struct input){ other, other_size }));
}
