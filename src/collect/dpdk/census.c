/*
 * A DPDK program is told by its interrupt thread, which every release starts and names, or else by
 * its configuration file. Any user can read the name. DPDK's memory would be no sign, since a vhost
 * peer maps it too.
 */
#include "collect/dpdk/census.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/privilege.h"
#include "collect/dpdk/telemetry.h"
#include "probe/dpdk/find.h"

#define WHAT "DPDK programs' details"
#define EAL_LIBRARY "librte_eal.so."
#define FIRST_ABI 20		     /* DPDK 19.11 */
#define FIRST_ABI_OF_THREE_A_YEAR 22 /* releases, which were four before */

static bool is_interrupt_thread(pid_t pid, pid_t tid)
{
	char name[32];

	return file_read(name, sizeof(name), "/proc/%d/task/%d/comm", pid, tid) > 0 &&
	       (strcmp(name, "eal-intr-thread\n") == 0 || strcmp(name, "dpdk-intr\n") == 0);
}

bool census_runs_dpdk(pid_t pid)
{
	pid_list tids = { 0 };
	struct instance instance;
	bool found = false;

	proc_threads(pid, &tids);
	for (size_t i = 0; tids.count > 1 && i < tids.count && !found; i++)
		found = is_interrupt_thread(pid, tids.items[i]);
	/* Naming a thread fails where /proc is not the program's own. */
	found = found || (tids.count > 1 && instance_read(&instance, pid));
	array_free(&tids);
	return found;
}

bool census_release_of(const char *library, char *release, size_t size)
{
	static const char *const months[2][4] = { { "11", "02", "05", "08" },
						  { "11", "03", "07" } };
	char *rest;
	unsigned long abi = strtoul(library + strlen(EAL_LIBRARY), &rest, 10);

	if (abi < FIRST_ABI || abi > 99 || *rest != '.')
		return false;

	unsigned long step = strtoul(rest + 1, &rest, 10);

	/* That year's were 20.0, 20.0.1 and so on. */
	if (abi == FIRST_ABI && *rest == '.')
		step = strtoul(rest + 1, NULL, 10);

	const char *month =
		step < LENGTH(months[0]) ? months[abi >= FIRST_ABI_OF_THREE_A_YEAR][step] : NULL;

	return month && snprintf(release, size, "%lu.%s", step ? abi : abi - 1, month) > 0;
}

/* Under --in-memory or --no-shconf there is no file to say, and there can be no secondary. */
static void examine_loner(struct census_entry *entry)
{
	struct maps maps = { 0 };
	struct error ignored;

	if (maps_read(&maps, entry->pid, &ignored) < 0)
		return;

	const struct mapping *library = maps_library(&maps, EAL_LIBRARY);
	char *socket = telemetry_path(entry->pid);

	if (library)
		census_release_of(basename(library->path), entry->version, sizeof(entry->version));
	if (socket || dpdk_sign(&maps) == DPDK_RUNNING)
		entry->role = DPDK_PRIMARY;
	if (socket) {
		*strrchr(socket, '/') = '\0';
		entry->file_prefix = alloc_string(basename(socket));
	}
	free(socket);
	maps_free(&maps);
}

static struct census_entry examine(pid_t pid, const pid_list *all)
{
	struct census_entry entry = { pid, proc_command(pid), .container = container_of(pid) };
	struct instance instance;

	if (instance_read(&instance, pid)) {
		entry.role = instance.role;
		entry.primary =
			instance.role == DPDK_SECONDARY ? instance_primary(&instance, all) : 0;
		entry.file_prefix = alloc_string(instance_prefix(&instance));
		snprintf(entry.version, sizeof(entry.version), "%s", instance.version);
	} else {
		examine_loner(&entry);
	}
	entry.file_prefix = entry.file_prefix ?: alloc_string("");
	return entry;
}

void census_take(census *programs)
{
	pid_list pids = { 0 };
	size_t kept = 0;

	census_free(programs);
	proc_processes(&pids);
	array_each(pid, &pids)
		if (census_runs_dpdk(*pid))
			pids.items[kept++] = *pid;
	pids.count = kept;
	array_each(pid, &pids)
		*array_push(programs) = examine(*pid, &pids);
	array_free(&pids);
}

void census_free(census *programs)
{
	array_each(entry, programs) {
		free(entry->command);
		free(entry->file_prefix);
	}
	array_free(programs);
}

static void put(struct writer *writer, struct record record)
{
	record.time_ns = clock_now_ns();
	writer_put(writer, &record);
}

static void explain_if_closed(struct writer *writer, pid_t pid)
{
	struct maps maps = { 0 };
	struct error why;

	if (maps_read(&maps, pid, &why) == -EACCES)
		put(writer, (struct record){ .type = RECORD_UNAVAILABLE,
					     .unavailable = { WHAT, 0, why.message, why.remedy } });
	maps_free(&maps);
}

void census_describe(struct writer *writer)
{
	census programs = { 0 };

	census_take(&programs);
	array_each(entry, &programs) {
		put(writer, (struct record){ .type = RECORD_PROCESS,
					     .process = { entry->pid, entry->command,
							  .container = entry->container.text } });
		put(writer, (struct record){ .type = RECORD_DPDK_PROGRAM,
					     .dpdk_program = { entry->pid, entry->version, NULL,
							       entry->role, entry->primary,
							       entry->file_prefix } });
		if (!entry->role)
			explain_if_closed(writer, entry->pid);
	}
	census_free(&programs);
	put(writer, (struct record){ .type = RECORD_SETTING,
				     .setting = { SETTING_CENSUS, confinement_hides_processes()
									  ? CENSUS_OF_NAMESPACE
									  : CENSUS_OF_MACHINE } });
}
