/* busy SCENARIO MS [ARGUMENT]: spends about MS of CPU time in each of a few known places. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define SPLIT_ROUNDS 5
#define BRIEF_THREADS 20
#define PATIENCE_MS 5000
#define PAGE_BYTES ((size_t)4096)

static double ms;
static char **arguments;

#define BURNER(name)                            \
	PLANTED static void name(double for_ms) \
	{                                       \
		burn(for_ms);                   \
	}

BURNER(sixty)
BURNER(thirty)
BURNER(ten)
BURNER(in_thread)
BURNER(in_child)
BURNER(before_exec)
BURNER(at_the_bottom)
BURNER(below_a_gap)

PLANTED static void split(void)
{
	for (int round = 0; round < SPLIT_ROUNDS; round++) {
		sixty(0.6 * ms / SPLIT_ROUNDS);
		thirty(0.3 * ms / SPLIT_ROUNDS);
		ten(0.1 * ms / SPLIT_ROUNDS);
	}
}

static void *named_thread(void *name)
{
	pthread_setname_np(pthread_self(), name);
	in_thread(ms / BRIEF_THREADS);
	return NULL;
}

PLANTED static void threads(void)
{
	for (int i = 0; i < BRIEF_THREADS; i++) {
		char name[16];
		pthread_t thread;

		snprintf(name, sizeof(name), "brief-%d", i);
		pthread_create(&thread, NULL, named_thread, name);
		pthread_join(thread, NULL);
	}
}

PLANTED static void forks(void)
{
	if (fork() == 0) {
		in_child(ms);
		_exit(0);
	}
	wait(NULL);
}

PLANTED static void execs(void)
{
	before_exec(ms);
	execv(arguments[0], arguments);
	exit(1);
}

PLANTED static void loads(void)
{
	void *plugin = dlopen(arguments[0], RTLD_NOW);
	void (*in_plugin)(double) = plugin ? dlsym(plugin, "in_plugin") : NULL;

	if (!in_plugin)
		exit(1);
	in_plugin(ms);
	dlclose(plugin);
}

PLANTED static void reads(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	for (double end = cpu_ms() + ms; cpu_ms() < end;) {
		if (read(fd, buffer, sizeof(buffer)) < 0)
			exit(1);
	}
}

PLANTED static void descend(long kilobytes)
{
	volatile char frame[1000];

	frame[0] = 0;
	if (kilobytes > 1)
		descend(kilobytes - 1);
	else
		at_the_bottom(ms);
	frame[0]++;
}

PLANTED static void deep(void)
{
	descend(strtol(arguments[0], NULL, 10));
	NO_TAIL_CALL();
}

/* Works below a page that is not in memory, until someone has brought it in. */
PLANTED static void hollow(void)
{
	char array[2 * PAGE_BYTES];
	char *page = array + -(uintptr_t)array % PAGE_BYTES;
	unsigned char is_present = 0;

	madvise(page, PAGE_BYTES, MADV_DONTNEED);
	while (!is_present && cpu_ms() < PATIENCE_MS && mincore(page, PAGE_BYTES, &is_present) == 0)
		below_a_gap(1);
	at_the_bottom(ms);
	NO_TAIL_CALL();
}

static void *outlive_main(void *unused)
{
	puts("ready");
	fflush(stdout);
	in_thread(ms);
	return unused;
}

PLANTED static void headless(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, outlive_main, NULL);
	pthread_exit(NULL);
}

PLANTED static void vforks(void)
{
	/* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-*.Vfork): the wait is the point */
	if (vfork() == 0) {
		usleep((useconds_t)(1000 * ms));
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-*.Vfork) */
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "split", split },  { "threads", threads }, { "fork", forks }, { "exec", execs },
	{ "dlopen", loads }, { "read", reads },	     { "deep", deep },	{ "headless", headless },
	{ "vfork", vforks }, { "hollow", hollow },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc >= 3 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) != 0)
			continue;
		ms = strtod(argv[2], NULL);
		arguments = argv + 3;
		scenarios[i].run();
		return 0;
	}
	return 2;
}
