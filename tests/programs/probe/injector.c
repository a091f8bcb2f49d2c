/*
 * injector STUB PID HOOK [NAME=NUMBER...]: puts the stub in a victim and points its hook there.
 * It prints a line of JSON on attaching and for each byte of input, and detaches when input ends.
 *
 * Every ptrace request and write that it makes is a step. At step `at` it sends the victim `signal`
 * and, given `die`, kills its own process group. `version` goes to area_open().
 */
#include <elf.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/area.h"

#define RENEW_MS 50
#define POKES_PER_STEP 12 /* they are many, and all alike */

/* At the start of the area's data; the stub knows only the counters. */
struct shared {
	uint64_t calls[2];
	uint64_t original;
};

struct probe {
	struct memory memory;
	struct area *area;
	uint64_t hook_address;
	uint64_t entry;
};

static char **options;
static pid_t injector;
static pid_t victim;
static long steps;

static long option(const char *name)
{
	size_t length = strlen(name);

	for (char **given = options; *given; given++)
		if (strncmp(*given, name, length) == 0 && (*given)[length] == '=')
			return strtol(*given + length + 1, NULL, 10);
	return 0;
}

static void step(void)
{
	/* The guardian, which has a copy of the count, takes no steps. */
	if (getpid() != injector || ++steps != option("at"))
		return;
	if (option("signal"))
		kill(victim, option("signal"));
	if (option("die"))
		kill(-injector, SIGKILL);
}

long __real_ptrace(int request, pid_t tid, void *address, void *data);
long __wrap_ptrace(int request, pid_t tid, void *address, void *data);
ssize_t __real_pwrite64(int fd, const void *bytes, size_t count, off_t offset);
ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t count, off_t offset);

long __wrap_ptrace(int request, pid_t tid, void *address, void *data)
{
	static int pokes;

	if (request != PTRACE_POKETEXT || pokes++ % POKES_PER_STEP == 0)
		step();
	long result = __real_ptrace(request, tid, address, data);
	/* Now the thread runs, and by the next request it will have stopped again. */
	if (result == 0 && (request == PTRACE_SYSCALL || request == PTRACE_INTERRUPT))
		step();
	return result;
}

ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t count, off_t offset)
{
	step();
	return __real_pwrite64(fd, bytes, count, offset);
}

static uint64_t read_hook(const struct probe *probe)
{
	uint64_t hook = 0;

	memory_read(&probe->memory, probe->hook_address, &hook, sizeof(hook));
	return hook;
}

static void disarm(void *context)
{
	struct probe *probe = context;
	struct shared *shared = probe->area->data;

	if (read_hook(probe) == probe->entry)
		memory_write_word(&probe->memory, probe->hook_address, shared->original);
}

static void arm(struct probe *probe)
{
	struct shared *shared = probe->area->data;

	area_lock(probe->area);
	if (read_hook(probe) != probe->entry) {
		shared->original = read_hook(probe);
		memory_write_word(&probe->memory, probe->hook_address, probe->entry);
	}
	area_unlock(probe->area);
}

static int attach(struct probe *probe, const char *stub_path, struct error *err)
{
	static _Alignas(Elf64_Ehdr) char stub[AREA_STUB_MAX_BYTES];
	struct area_spec spec = {
		.kind = "test",
		.version = option("version"),
		.stub = stub,
		.stub_bytes = file_read(stub, sizeof(stub), "%s", stub_path),
		.data_bytes = sizeof(struct shared),
	};

	if (memory_open(&probe->memory, victim, err) < 0 ||
	    area_open(&probe->area, &probe->memory, &spec, err) < 0)
		return -1;
	probe->entry = probe->area->stub_address + ((Elf64_Ehdr *)stub)->e_entry;
	if (area_guard(probe->area, disarm, probe, err) < 0)
		return -1;
	arm(probe);
	return 0;
}

static void print_state(struct area *area)
{
	const struct shared *shared = area->data;

	printf("{\"steps\": %ld, \"stopped_tid\": %d, \"stopped_ns\": %" PRIu64
	       ", \"calls\": %" PRIu64 ", \"child_calls\": %" PRIu64 ", \"renewed\": %d}\n",
	       steps, area->stopped_tid, area->stopped_ns, shared->calls[0], shared->calls[1],
	       area_renew(area));
	fflush(stdout);
}

static void stay(struct area *area)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char byte;

	do {
		print_state(area);
		while (poll(&input, 1, RENEW_MS) <= 0)
			area_renew(area);
	} while (read(STDIN_FILENO, &byte, 1) == 1);
}

int main(int argc, char **argv)
{
	struct probe probe = { 0 };
	struct error err;

	if (argc < 4)
		return 2;
	injector = getpid();
	setpgid(0, 0);
	victim = strtol(argv[2], NULL, 10);
	probe.hook_address = strtoull(argv[3], NULL, 0);
	options = argv + 4;
	int result = attach(&probe, argv[1], &err);
	if (result < 0)
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	else
		stay(probe.area);
	area_close(probe.area);
	memory_close(&probe.memory);
	return result < 0;
}
