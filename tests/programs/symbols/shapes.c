/* shapes SHAPE MILLISECONDS: uses that much CPU time under a known call stack. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))
#define KEEP_APART() (sink = __LINE__) /* or the compiler would merge equal functions */
#define ROUNDS 200000

static volatile uint64_t sink;

INLINED uint64_t mix(uint64_t value)
{
	return value / (sink | 3) * 6364136223846793005U; /* the hot line */
}

INLINED uint64_t mix_all(uint64_t value)
{
	for (int i = 0; i < ROUNDS; i++)
		value = mix(value + i); /* calls mix */
	return value;
}

SEPARATE static void leaf(void)
{
	sink = mix_all(sink); /* calls mix_all */
}

SEPARATE static void middle(void)
{
	leaf();
	KEEP_APART();
}

SEPARATE static void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < ROUNDS / 10; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

SEPARATE static void call_library(void)
{
	for (int i = 0; i < ROUNDS; i++)
		sched_getcpu();
}

SEPARATE static void on_signal(int number __attribute__((unused)))
{
	leaf();
	KEEP_APART();
}

SEPARATE static void take_signal(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
}

SEPARATE static void *thread_main(void *result)
{
	for (int i = 0; i < 50; i++)
		leaf();
	return result;
}

static void run_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, NULL) == 0)
		pthread_join(thread, NULL);
}

SEPARATE static void rust_v0(void) __asm__("_RNvNtCs1234_6router5table6lookup");
SEPARATE static void rust_legacy(void) __asm__("_ZN6router7forward17h0123456789abcdefE");

static void rust_v0(void)
{
	leaf();
	KEEP_APART();
}

static void rust_legacy(void)
{
	rust_v0();
}

/* Keeps a frame pointer, and counts its argument down. */
#if defined(__x86_64__)
static const uint8_t generated[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xcf, 0x75, 0xfc, 0x5d, 0xc3 };
#else
static const uint32_t generated[] = { 0xa9bf7bfd, 0x910003fd, 0x71000400,
				      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#endif

/* As a JIT compiler would, it adds a function and its name each time. */
SEPARATE static void compile_and_run(void)
{
	static int count;
	char path[32];
	char *code = mmap(NULL, sizeof(generated), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "ae");
	if (code == MAP_FAILED || !map)
		exit(1);
	memcpy(code, generated, sizeof(generated));
	__builtin___clear_cache(code, code + sizeof(generated));
	fprintf(map, "%" PRIxPTR " %zx compiled %d\n", (uintptr_t)code, sizeof(generated), count++);
	fclose(map);
	((void (*)(int))code)(100 * ROUNDS);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "calls", middle },	    { "clock", read_clock },  { "library", call_library },
		{ "signal", take_signal },  { "thread", run_thread }, { "rust", rust_legacy },
		{ "jit", compile_and_run },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		printf("%d\n", getpid());
		fflush(stdout);
		while (clock() < atol(argv[2]) * (CLOCKS_PER_SEC / 1000))
			shapes[i].run();
		return 0;
	}
	fputs("usage: shapes SHAPE MILLISECONDS\n", stderr);
	return 2;
}
