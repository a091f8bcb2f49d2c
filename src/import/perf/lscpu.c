/* Which CPU other files come from: by lscpu's output among them, or by --cpu. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cpus.h"
#include "hardware/catalog.h"
#include "import/perf/perf.h"

/* The text after "name:", or NULL. */
static const char *value_in(const struct line *line, const char *name)
{
	const char *text = line->text + strspn(line->text, " \t");

	if (strncmp(text, name, strlen(name)) != 0 || text[strlen(name)] != ':')
		return NULL;
	text += strlen(name) + 1;
	return text + strspn(text, " \t");
}

/* A stepping that lost a digit still gives the same formulas, which a missing one may not. */
static const char *value_of(struct document *document, const char *name)
{
	array_each(line, &document->lines) {
		const char *value = value_in(line, name);

		if (value && (!line->may_be_cut || strcmp(name, "Stepping") == 0))
			return value;
		if (value)
			document_doubt(document, line, MAY_BE_CUT);
	}
	return NULL;
}

static uint64_t number_of(struct document *document, const char *name)
{
	return strtoull(value_of(document, name) ?: "0", NULL, 10);
}

static bool recognises(struct document *document)
{
	return value_of(document, "Vendor ID") && value_of(document, "Model");
}

/* lscpu lists each node's CPUs but not each socket's. A socket's nodes are numbered in a row. */
static void put_cpus(struct import *import, struct document *document)
{
	uint64_t nodes = number_of(document, "NUMA node(s)");
	uint64_t sockets = number_of(document, "Socket(s)");
	uint64_t node = 0;
	struct error ignored;
	cpu_set_t cpus;

	array_each(line, &document->lines) {
		char name[64];

		if (!sockets || nodes < sockets || node == nodes)
			return;
		snprintf(name, sizeof(name), "NUMA node%" PRIu64 " CPU(s)", node);

		const char *list = value_in(line, name);
		if (list && line->may_be_cut)
			document_doubt(document, line, MAY_BE_CUT);
		if (!list || line->may_be_cut || cpus_parse(&cpus, list, &ignored) < 0)
			continue;
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &cpus))
				writer_put(import->writer,
					   &(struct record){ .type = RECORD_CPU,
							     .time_ns = import->origin_ns,
							     .cpu = { cpu, cpu,
								      node / (nodes / sockets),
								      node } });
		node++;
	}
}

static int read_lscpu(struct import *import, const document_list *documents, struct error *err)
{
	struct document *document = documents->items[0];
	char id[128];

	if (documents->count > 1)
		return error_set(err, EINVAL, "%s and %s both describe the CPU; give only one",
				 document->name, documents->items[1]->name);
	snprintf(id, sizeof(id), "%s-%" PRIu64 "-%" PRIX64 "-%" PRIX64,
		 value_of(document, "Vendor ID"), number_of(document, "CPU family"),
		 number_of(document, "Model"), number_of(document, "Stepping"));
	if (value_of(document, "CPU family"))
		import_setting(import, SETTING_CPU_ID, id);
	if (value_of(document, "Thread(s) per core"))
		import_setting(import, SETTING_SMT,
			       number_of(document, "Thread(s) per core") > 1 ? "1" : "0");
	put_cpus(import, document);
	return 0;
}

/* A CPU that is not built in still has an id of a known form, and --metrics may describe it. */
static int take_cpu_option(struct import *import, struct error *err)
{
	const char *id = import->options->cpu_id;

	if (!id)
		return 0;
	if (!cpu_model_find(id) && strncmp(id, "GenuineIntel-", strlen("GenuineIntel-")) != 0 &&
	    strncmp(id, "AuthenticAMD-", strlen("AuthenticAMD-")) != 0 &&
	    strncmp(id, "0x", 2) != 0) {
		error_set(err, EINVAL, "--cpu '%s' is not a CPU's id", id);
		error_remedy(err, "give one such as GenuineIntel-6-6A, AuthenticAMD-26 or "
				  "0x410fd490, or add that machine's lscpu output to the files");
		return -EINVAL;
	}
	import_setting(import, SETTING_CPU_ID, id);
	return 0;
}

const struct importer lscpu_importer = {
	.name = "lscpu",
	.recognises = recognises,
	.read = read_lscpu,
	.finish = take_cpu_option,
};
