#include "collect/calls/regions/regions.h"

#include <errno.h>
#include <fnmatch.h>

#include "collect/calls/regions/marked.h"
#include "symbols/search.h"

static const char late_note[] = "its code was loaded during the run, so its first passes may have "
				"gone uncounted";

struct process {
	struct marked *marked; /* NULL if that failed */
};

struct regions {
	struct collection *collection;
	name_list queries; /* every --call, whether or not it names a region */
	struct table processes;
	struct region_sites sites; /* of the process last looked at */
	struct table found_late;   /* the queries, as pointers, that only later code answered */
	bool stopped;
};

static void look_at(struct regions *regions, pid_t pid)
{
	struct memory memory;
	struct error why;

	region_sites_free(&regions->sites);
	if (memory_open(&memory, pid, &why) < 0)
		return;
	region_sites_read(&regions->sites, &memory);
	memory_close(&memory);
	if (!regions->sites.has_newer)
		return;
	error_set(&why, EPROTO,
		  "some were marked with a later whystall.h than this whystall knows");
	error_remedy(&why, "use the whystall that the header came with, or a later one");
	source_unavailable(regions->collection, "all marked regions", pid, &why);
}

static bool names_any(const char *query, const struct region_sites *sites)
{
	array_each(site, &sites->list)
		if (fnmatch(query, site->name, 0) == 0)
			return true;
	return false;
}

static bool is_wanted(const struct regions *regions, const struct region_site *site)
{
	array_each(query, &regions->queries)
		if (fnmatch(*query, site->name, 0) == 0)
			return true;
	return false;
}

static bool has_wanted(const struct regions *regions)
{
	array_each(site, &regions->sites.list)
		if (is_wanted(regions, site))
			return true;
	return false;
}

/* What is left in the options is taken for functions. */
static void claim_queries(struct regions *regions)
{
	name_list *calls = &regions->collection->options.calls;
	size_t kept = 0;

	array_each(query, calls)
		if (!names_any(*query, &regions->sites))
			calls->items[kept++] = *query;
	calls->count = kept;
}

/* A misspelt region would otherwise be answered with functions alone. */
static int refuse_unknown(struct regions *regions, pid_t pid, struct error *err)
{
	const struct collect_options *options = &regions->collection->options;
	found_functions found = { 0 };
	struct search *search = NULL;
	int rc = 0;

	if (!regions->sites.list.count || !options->calls.count || options->calls_come_later ||
	    search_open(&search, pid, err) < 0)
		return 0;
	array_each(query, &options->calls)
		if (rc == 0)
			rc = search_find(search, *query, &found, err);
	if (rc == -ENOENT) {
		char *names = region_sites_names(&regions->sites);
		struct error plain = *err;

		error_remedy(err, "%s%sthe program's marked regions are %s", plain.remedy,
			     *plain.remedy ? "; " : "", names);
		free(names);
	}
	array_free(&found);
	search_close(search);
	return rc;
}

static int time_wanted(struct regions *regions, pid_t pid, const char *note, struct error *err)
{
	struct process *process = table_find(&regions->processes, &pid, sizeof(pid));
	int rc = 0;

	if (!has_wanted(regions))
		return 0;
	if (!process) {
		process = table_get(&regions->processes, &pid, sizeof(pid), sizeof(*process));
		rc = marked_open(&process->marked, regions->collection, pid, &regions->sites, err);
	}
	array_each(site, &regions->sites.list)
		if (process->marked && is_wanted(regions, site))
			marked_add_site(process->marked, site, note);
	return rc;
}

static int attach(struct regions *regions, struct error *err)
{
	const struct target *target = regions->collection->target;
	int rc = 0;

	array_each(pid, &target->processes) {
		look_at(regions, *pid);
		claim_queries(regions);
		if (target->processes.count == 1)
			rc = refuse_unknown(regions, *pid, err);
		if (rc == 0)
			rc = time_wanted(regions, *pid, "", err);
		if (rc < 0)
			break;
	}
	return rc;
}

static int regions_wants(void *state, pid_t pid, enum gate_role role, struct error *err)
{
	struct regions *regions = state;

	look_at(regions, pid);
	claim_queries(regions);
	return (role == GATE_PROGRAM ? refuse_unknown(regions, pid, err) : 0)
		       ?: has_wanted(regions);
}

static int regions_take(void *state, pid_t pid, struct error *err)
{
	return time_wanted(state, pid, "", err);
}

static void look_for_late_ones(struct regions *regions, pid_t pid)
{
	struct error why;

	look_at(regions, pid);
	if (time_wanted(regions, pid, late_note, &why) < 0)
		source_unavailable(regions->collection, "timed regions", pid, &why);
	array_each(query, &regions->collection->options.calls)
		if (names_any(*query, &regions->sites))
			table_get(&regions->found_late, query, sizeof(*query), 0);
}

static void regions_tick(void *state, uint64_t now_ns)
{
	struct regions *regions = state;

	table_each(struct process, process, &regions->processes) {
		if (!process->marked || marked_tick(process->marked, now_ns))
			continue;
		marked_close(process->marked);
		table_remove(&regions->processes, process);
	}
	if (regions->stopped || !regions->collection->options.calls_come_later)
		return;
	array_each(pid, &regions->collection->target->processes)
		look_for_late_ones(regions, *pid);
}

static void regions_stop(void *state)
{
	struct regions *regions = state;

	regions->stopped = true;
	table_each(struct process, process, &regions->processes)
		if (process->marked)
			marked_stop(process->marked);
}

/* The search for a function of that name has reported by now that it found nothing. */
static void withdraw_complaints(struct regions *regions)
{
	array_each(query, &regions->queries) {
		char *what = alloc_printf("calls of %s", *query);

		if (table_find(&regions->found_late, query, sizeof(*query)))
			source_unavailable(regions->collection, what, 0, NULL);
		free(what);
	}
}

static void regions_close(void *state)
{
	struct regions *regions = state;

	withdraw_complaints(regions);
	table_each(struct process, process, &regions->processes)
		marked_close(process->marked);
	table_free(&regions->processes);
	table_free(&regions->found_late);
	region_sites_free(&regions->sites);
	array_free(&regions->queries);
	free(regions);
}

static int regions_open(void **state, struct collection *collection, struct error *err)
{
	if (!collection->options.calls.count)
		return 0;

	struct regions *regions = alloc_zeroed(1, sizeof(*regions));
	int rc = 0;

	regions->collection = collection;
	array_each(query, &collection->options.calls)
		*array_push(&regions->queries) = *query;
	if (collection->target->kind == TARGET_PROCESS)
		rc = attach(regions, err);
	if (rc < 0)
		regions_close(regions);
	else
		*state = regions;
	return rc;
}

const struct source regions_source = {
	.open = regions_open,
	.wants = regions_wants,
	.take = regions_take,
	.tick = regions_tick,
	.stop = regions_stop,
	.close = regions_close,
};
