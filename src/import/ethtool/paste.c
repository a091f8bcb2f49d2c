#include "import/ethtool/paste.h"

#include <errno.h>
#include <sys/param.h>

#include "base/hash.h"
#include "recording/nic_names.h"
#include "recording/schema.h"

#define LONGEST_INTERFACE 128 /* the kernel's, for another name of one */

struct pasted_nic *paste_nic(struct paste *paste, const char *name)
{
	struct pasted_nic *nic = table_get(&paste->nics, name, strlen(name) + 1, sizeof(*nic));

	if (!nic->setup.name)
		nic->setup.name = arena_string(&paste->memory, name);
	return nic;
}

struct snapshot *paste_snapshot(struct paste *paste, const struct document *document,
				const struct line *line)
{
	struct snapshot *snapshot = arena_alloc(&paste->memory, sizeof(*snapshot));

	*snapshot = (struct snapshot){ document, line, .position = paste->snapshots.count };
	*array_push(&paste->snapshots) = snapshot;
	return snapshot;
}

void paste_free(struct paste *paste)
{
	array_each(snapshot, &paste->snapshots)
		table_free(&(*snapshot)->readings);
	table_each(struct pasted_nic, nic, &paste->nics) {
		array_free(&nic->dumps);
		array_free(&nic->periods);
	}
	array_free(&paste->snapshots);
	table_free(&paste->nics);
	arena_free(&paste->memory);
}

void paste_note(struct paste *paste, const struct pasted_nic *nic, const char *what,
		const char *why, const char *remedy)
{
	import_unavailable(paste->import,
			   arena_printf(&paste->memory, "%s of %s", what, nic->setup.name), why,
			   remedy);
}

struct fields paste_interfaces_in(struct paste *paste, const char *command, const char *option,
				  const char *long_option)
{
	struct fields words = fields_of_words(&paste->memory, command);
	size_t count = 0;

	for (size_t i = 0; i + 2 < words.count; i++) {
		const char *given = words.items[i + 1], *name = words.items[i + 2];

		if (strstr(words.items[i], "ethtool") &&
		    (strcmp(given, option) == 0 || strcmp(given, long_option) == 0))
			words.items[count++] = arena_printf(
				&paste->memory, "%.*s",
				(int)MIN(strcspn(name, ";|&>'\"$`"), LONGEST_INTERFACE), name);
	}
	return (struct fields){ words.items, count };
}

int paste_refuse_counters(const struct document *document, const struct line *line,
			  struct error *err)
{
	document_error(document, line, err, "a NIC may have only %d counters", COUNTS_MAX);
	error_remedy(err, "leave out those of single queues, or give one NIC at a time");
	return -EINVAL;
}

/* Spans with the same names share them. */
uint64_t paste_put_names(struct paste *paste, const struct pasted_nic *nic,
			 const char *const *names, size_t count)
{
	struct nic_names_record record = { .nic = nic->setup.name };

	for (size_t i = 0; i < count; i++) {
		uint64_t so_far[] = { record.layout, hash_bytes(names[i], strlen(names[i])) };

		record.layout = hash_bytes(so_far, sizeof(so_far));
	}
	nic_names_put(paste->import->writer, paste->import->origin_ns, record, names, count);
	return record.layout;
}

void paste_put(struct paste *paste, const struct pasted_nic *nic, struct record counts)
{
	counts.type = RECORD_NIC_COUNTS;
	counts.time_ns += paste->import->origin_ns;
	counts.nic_counts.nic = nic->setup.name;
	writer_put(paste->import->writer, &counts);
}

struct reading *snapshot_find(const struct snapshot *snapshot, const char *name)
{
	return table_find(&snapshot->readings, name, strlen(name));
}

void snapshot_add(struct snapshot *snapshot, struct reading reading)
{
	*(struct reading *)table_get(&snapshot->readings, reading.name, strlen(reading.name),
				     sizeof(reading)) = reading;
}
