#include "analyze/hosts.h"

#include <errno.h>
#include <string.h>

struct search {
	struct arena strings;
	const char *name; /* of the host being read; empty if it has none */
};

static void take_name(void *context, const struct record *record)
{
	struct search *search = context;

	if (record->type == RECORD_HOST && !*search->name)
		search->name = arena_string(&search->strings, record->host_place.name);
}

static const char *read_name(struct reader *reader, struct search *search)
{
	search->name = "";
	reader_descriptions(reader, take_name, search);
	return search->name;
}

bool host_is_named(struct reader *reader, const char *name)
{
	struct search search = { 0 };
	bool matches = *name && strcmp(read_name(reader, &search), name) == 0;

	arena_free(&search.strings);
	return matches;
}

static int refuse(const char *wanted, const char *names, struct error *err)
{
	if (!*names)
		return error_set(err, ENOENT,
				 "the recording is of one host, so none can be chosen");
	if (wanted)
		error_set(err, ENOENT, "the recording has no host named '%s'", wanted);
	else
		error_set(err, ENOENT, "the recording is of several hosts");
	error_remedy(err, "give --host one of: %s", names);
	return -ENOENT;
}

int host_choose(struct reader **reader, const char *name, struct error *err)
{
	size_t count = reader_host_count(*reader);
	struct search search = { 0 };
	struct reader *host = NULL;
	const char *names = "";
	int rc = 0;

	if (!name && count <= 1)
		return 0;
	for (size_t number = 0; number < count; number++) {
		rc = reader_open_host(&host, *reader, number, err);
		if (rc < 0 || (name && host_is_named(host, name)))
			break;
		names = arena_printf(&search.strings, "%s%s%s", names, *names ? ", " : "",
				     read_name(host, &search));
		reader_close(host);
		host = NULL;
	}
	if (host) {
		reader_close(*reader);
		*reader = host;
	} else {
		rc = rc ?: refuse(name, names, err);
	}
	arena_free(&search.strings);
	return rc;
}
