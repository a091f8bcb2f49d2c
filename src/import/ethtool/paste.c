#include "import/ethtool/paste.h"

#include "recording/nic_names.h"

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

const char *paste_interface_in(struct paste *paste, const char *command, const char *option,
			       size_t nth)
{
	struct fields words = fields_of_words(&paste->memory, command);
	ARRAY(const char *) names = { 0 };

	for (size_t i = 0; i + 2 < words.count; i++)
		if (strstr(words.items[i], "ethtool") && strcmp(words.items[i + 1], option) == 0)
			*array_push(&names) = words.items[i + 2];

	const char *name = names.count ? names.items[nth % names.count] : "";
	array_free(&names);
	return arena_printf(&paste->memory, "%.*s", (int)strcspn(name, ";|&>'\"$`"), name);
}

void paste_put(struct paste *paste, const struct pasted_nic *nic, struct record counts,
	       const char *const *names)
{
	struct import *import = paste->import;

	counts.type = RECORD_NIC_COUNTS;
	counts.time_ns += import->origin_ns;
	counts.nic_counts.nic = nic->setup.name;
	nic_names_put(import->writer, import->origin_ns,
		      (struct nic_names_record){ .nic = nic->setup.name,
						 .layout = counts.nic_counts.layout },
		      names, counts.nic_counts.values.count);
	writer_put(import->writer, &counts);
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
