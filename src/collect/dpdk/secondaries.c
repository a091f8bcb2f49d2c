/*
 * Reading every process's mappings is too dear for each tick. But a secondary, just after mapping
 * the configuration, binds a socket called mp_socket_PID_TIME in the runtime folder, so a new name
 * there says when to look, and mostly where.
 */
#include "collect/dpdk/secondaries.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SOCKET_PREFIX "mp_socket_"
#define MOST_FOLDER_ENTRIES 4096
#define MOST_LOOKS_PER_TICK 16 /* beyond that, one search finds them all */
#define SEARCH_INTERVAL_NS NS_PER_S

struct secondaries {
	struct collection *collection;
	pid_t primary;
	const struct instance *instance;
	DIR *folder;	      /* NULL if it is out of reach */
	struct table sockets; /* by name: whether the last listing had it */
	unsigned looks;	      /* in this tick */
	bool needs_search;
	uint64_t search_due_ns;
};

static void take_in(struct secondaries *secondaries, pid_t pid)
{
	struct collection *collection = secondaries->collection;
	struct error why;

	if (!collection->options.no_secondaries) {
		target_bring(collection->target, pid, secondaries->primary);
		return;
	}
	if (target_has(collection->target, pid))
		return;
	error_set(&why, ECANCELED, "process %d has some, and --no-secondaries was given",
		  secondaries->primary);
	error_remedy(&why, "record without it, or add one with -p");
	source_unavailable(collection, "DPDK secondaries", secondaries->primary, &why);
}

static void search(struct secondaries *secondaries)
{
	pid_list members = { 0 };

	instance_members(secondaries->instance, &members);
	array_each(pid, &members)
		take_in(secondaries, *pid);
	array_free(&members);
	secondaries->needs_search = false;
	secondaries->search_due_ns = clock_now_ns() + SEARCH_INTERVAL_NS;
}

static void take_socket(struct secondaries *secondaries, const char *name)
{
	bool is_new = !table_find(&secondaries->sockets, name, strlen(name));
	pid_t pid = (pid_t)strtol(name + strlen(SOCKET_PREFIX), NULL, 10);

	*(bool *)table_get(&secondaries->sockets, name, strlen(name), sizeof(bool)) = true;
	if (!is_new)
		return;
	/* The id is another's if it is of another PID namespace, or was left by a crash. */
	if (pid > 0 && pid != secondaries->primary && secondaries->looks++ < MOST_LOOKS_PER_TICK &&
	    instance_has(secondaries->instance, pid))
		take_in(secondaries, pid);
	else
		secondaries->needs_search = true;
}

static void list_sockets(struct secondaries *secondaries)
{
	const struct dirent *entry;

	secondaries->looks = 0;
	rewinddir(secondaries->folder);
	for (int left = MOST_FOLDER_ENTRIES; left && (entry = readdir(secondaries->folder)); left--)
		if (strncmp(entry->d_name, SOCKET_PREFIX, strlen(SOCKET_PREFIX)) == 0)
			take_socket(secondaries, entry->d_name);
	table_each(bool, listed, &secondaries->sockets) {
		if (*listed)
			*listed = false;
		else
			table_remove(&secondaries->sockets, listed);
	}
}

void secondaries_tick(struct secondaries *secondaries)
{
	if (secondaries->folder)
		list_sockets(secondaries);
	if (secondaries->needs_search && clock_now_ns() >= secondaries->search_due_ns)
		search(secondaries);
}

static DIR *open_listing(const struct instance *instance, pid_t pid)
{
	int handle = instance_open_folder(instance, pid);

	if (handle < 0)
		return NULL;

	int fd = openat(handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	close(handle);
	return fd < 0 ? NULL : alloc_check(fdopendir(fd));
}

struct secondaries *secondaries_open(struct collection *collection, pid_t primary,
				     const struct instance *instance)
{
	struct secondaries *secondaries = alloc_zeroed(1, sizeof(*secondaries));

	*secondaries = (struct secondaries){ collection, primary, instance,
					     .folder = open_listing(instance, primary) };
	/* With the folder gone no more can join, but some may have. */
	secondaries->needs_search = !secondaries->folder;
	secondaries_tick(secondaries);
	return secondaries;
}

void secondaries_close(struct secondaries *secondaries)
{
	if (!secondaries)
		return;
	if (secondaries->folder)
		closedir(secondaries->folder);
	table_free(&secondaries->sockets);
	free(secondaries);
}
