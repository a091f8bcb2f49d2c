/*
 * Drives the patcher without a recording, for what `whystall record` cannot do fast or often
 * enough.
 *
 *   patch-driver STUB run [QUERY | +QUERY]... -- COMMAND...   hooks from the start, prints counts
 *   patch-driver STUB cycle PID COUNT [QUERY | +QUERY]...     attaches and detaches COUNT times
 *   patch-driver STUB vet PID [QUERY]...                      hooks nothing, prints each verdict
 *
 * A plus sign hooks the function's callees too.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/gate.h"
#include "probe/patch/patcher.h"
#include "stub.h"

#define RUN_BETWEEN_CHANGES_US 500
#define UNUSED __attribute__((unused))

static struct {
	struct area_spec spec;
	char **queries;
	pid_t pid;
	struct memory memory;
	struct area *area;
	struct search *search;
	struct patcher *patcher;
	ARRAY(const char *) sites;
	bool is_quiet;
	struct patch_pause pause;
	struct error err;
} driver;

static void check(int result)
{
	if (result >= 0)
		return;
	fprintf(stderr, "patch-driver: %s\n", driver.err.message);
	_exit(1);
}

static void read_stub(const char *path)
{
	static char stub[AREA_STUB_MAX_BYTES];
	FILE *file = fopen(path, "rb");

	check(file ? 0 : error_errno(&driver.err, "cannot open %s", path));
	driver.spec = (struct area_spec){ .kind = "hook-test",
					  .stub = stub,
					  .stub_bytes = fread(stub, 1, sizeof(stub), file),
					  .data_bytes = sizeof(struct stub_data) };
	fclose(file);
}

static bool note_hook(const char *name, int result)
{
	if (result >= 0)
		*array_push(&driver.sites) = name;
	if (result < 0 && !driver.is_quiet)
		fprintf(stderr, "refused\t%s\t%s\n", name, driver.err.message);
	else if (!driver.is_quiet)
		fprintf(stderr, "hooked\t%s\t%d\n", name, result);
	return result >= 0;
}

static void hook(const struct found_function *function, bool with_callees)
{
	struct patcher *patcher = driver.patcher;
	callees list = { 0 };

	if (note_hook(function->name, patcher_hook_function(patcher, function->address,
							    driver.sites.count, &driver.err)) &&
	    with_callees)
		patcher_list_callees(patcher, function->address, &list);
	array_each(callee, &list) {
		if (callee->is_syscall && !driver.is_quiet)
			fprintf(stderr, "syscall\t%s\t1\n", callee->name);
		note_hook(callee->name,
			  patcher_hook_callee(patcher, callee, driver.sites.count, &driver.err));
	}
	array_free(&list);
}

static void plan(void)
{
	check(memory_open(&driver.memory, driver.pid, &driver.err));
	check(area_open(&driver.area, &driver.memory, &driver.spec, &driver.err));
	check(patcher_open(&driver.patcher, &driver.memory, driver.area, driver.search,
			   &driver.err));
	driver.sites.count = 0;
	for (char **query = driver.queries; *query; query++) {
		bool with_callees = **query == '+';
		found_functions found = { 0 };

		int result = search_find(driver.search, *query + with_callees, &found, &driver.err);
		if (result < 0)
			note_hook(*query, result);
		array_each(function, &found)
			hook(function, with_callees);
		array_free(&found);
	}
}

static void detach(void)
{
	patcher_close(driver.patcher);
	area_close(driver.area);
	memory_close(&driver.memory);
}

static int wants_any(void *context UNUSED, pid_t pid UNUSED, enum gate_role role UNUSED,
		     struct error *err UNUSED)
{
	return 1;
}

static int hook_loaded(void *context UNUSED, pid_t pid, struct error *err)
{
	driver.pid = pid;
	check(search_open(&driver.search, driver.pid, &driver.err));
	plan();
	return patcher_commit(driver.patcher, &driver.pause, err);
}

static int run(void)
{
	char **command = driver.queries;
	struct launch launch;
	siginfo_t info;
	sigset_t none;

	while (*command && strcmp(*command, "--") != 0)
		command++;
	*command++ = NULL;
	sigemptyset(&none);
	check(launch_hold(&launch, command, &none, &driver.err));
	check(gate_pass(&launch, &(struct gate_visitor){ .wants = wants_any, .take = hook_loaded },
			&driver.err));
	waitid(P_PID, launch.pid, &info, WEXITED | WNOWAIT);
	for (size_t i = 0; i < driver.sites.count; i++)
		fprintf(stderr, "calls\t%s\t%" PRIu64 "\n", driver.sites.items[i],
			((struct stub_data *)driver.area->data)->calls[i]);
	detach();
	return launch_reap(&launch);
}

static void cycle(long count)
{
	driver.is_quiet = true;
	for (long i = 0; i < count; i++) {
		plan();
		const uint64_t *ticks = &((struct stub_data *)driver.area->data)->ticks;
		uint64_t before = *ticks;

		check(patcher_commit(driver.patcher, &driver.pause, &driver.err));
		usleep(RUN_BETWEEN_CHANGES_US);
		printf("%" PRIu64 " %" PRIu64 "\n", driver.pause.duration_ns, *ticks - before);
		fflush(stdout);
		detach();
	}
}

int main(int argc, char **argv)
{
	int status = 0;

	if (argc < 5)
		return 2;
	read_stub(argv[1]);
	driver.queries = argv + 3;
	if (strcmp(argv[2], "run") == 0) {
		status = run();
	} else {
		driver.pid = (pid_t)strtol(*driver.queries++, NULL, 10);
		check(search_open(&driver.search, driver.pid, &driver.err));
		if (strcmp(argv[2], "cycle") == 0) {
			cycle(strtol(*driver.queries++, NULL, 10));
		} else {
			plan();
			detach();
		}
	}
	search_close(driver.search);
	return status;
}
