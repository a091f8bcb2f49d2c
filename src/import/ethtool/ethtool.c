#include "import/ethtool/ethtool.h"

#include <errno.h>

#include "import/ethtool/paste.h"

#define UNNAMED "the NIC"
#define MOST_INTERFACES 1024

static bool recognises(struct document *document)
{
	return periods_recognise(document) || dumps_recognise(document) ||
	       setup_recognise(document);
}

static int gather(struct paste *paste, struct document *document, struct error *err)
{
	if (setup_recognise(document))
		setup_read(paste, document);
	return periods_read(paste, document, err) ?: dumps_read(paste, document, err);
}

static int by_position(const void *left, const void *right)
{
	return COMPARE((*(struct snapshot *const *)left)->position,
		       (*(struct snapshot *const *)right)->position);
}

/* Output that does not name its interface is of the only one that is named, if there is one. */
static void name_unnamed(struct paste *paste)
{
	struct pasted_nic *unnamed = table_find(&paste->nics, "", 1), *named = NULL;

	if (!unnamed)
		return;
	table_each(struct pasted_nic, nic, &paste->nics)
		named = nic == unnamed ? named : nic;
	if (!named || table_count(&paste->nics) > 2) {
		unnamed->setup.name = UNNAMED;
		return;
	}
	named->setup.driver = named->setup.driver ?: unnamed->setup.driver;
	named->setup.firmware = named->setup.firmware ?: unnamed->setup.firmware;
	named->setup.pci_address = named->setup.pci_address ?: unnamed->setup.pci_address;
	array_each(dump, &unnamed->dumps)
		*array_push(&named->dumps) = *dump;
	array_sort(&named->dumps, by_position);
	array_free(&unnamed->dumps);
	table_remove(&paste->nics, unnamed);
}

static int find_marks(struct pasted_nic *nic, const snapshot_list *snapshots, struct error *err)
{
	array_each(snapshot, snapshots)
		table_each(struct reading, reading, &(*snapshot)->readings) {
			const struct nic_driver *driver =
				nic_driver_marked_by(reading->name, false);

			if (driver && nic->driver && driver != nic->driver) {
				document_error(
					(*snapshot)->document, reading->line, err,
					"%s is a counter of %s, but those before it are of %s",
					reading->name, driver->family, nic->driver->family);
				error_remedy(err,
					     "give one NIC at a time, or keep the prompts that "
					     "name each");
				return -EINVAL;
			}
			nic->driver = driver ?: nic->driver;
		}
	return 0;
}

static int check_driver_option(struct paste *paste, struct error *err)
{
	const char *name = paste->import->options->driver, *known = "";
	const struct nic_driver *driver;

	if (!name || !nic_driver_is_generic(nic_driver_find(name, false)) ||
	    strcmp(name, "generic") == 0)
		return 0;
	error_set(err, EINVAL, "there is no table of counters for a driver called '%s'", name);
	for (size_t i = 0; (driver = nic_driver_at(i)); i++)
		if (!driver->dpdk)
			known = arena_printf(&paste->memory, "%s%s %s", known, i ? "," : "",
					     driver->family);
	error_remedy(err, "--driver takes%s", known);
	return -EINVAL;
}

/* Among several NICs, --driver is for those that cannot be told. */
static int choose_driver(struct paste *paste, struct pasted_nic *nic, struct error *err)
{
	const char *given = paste->import->options->driver;
	const char *stated = given && table_count(&paste->nics) == 1 ? given : nic->setup.driver;
	int rc = stated ? 0 : find_marks(nic, &nic->periods, err) ?: find_marks(nic, &nic->dumps, err);

	if (rc < 0)
		return rc;
	nic->setup.driver = stated ?: nic->driver ? nic->driver->name : given;
	nic->driver = nic_driver_find(nic->setup.driver ?: "", false);
	if (!nic->setup.driver && (nic->dumps.count || nic->periods.count))
		paste_note(paste, nic, "the kinds of drop",
			   "its counters' names do not show its driver, and drivers mean different "
			   "things by the same name",
			   "give --driver NAME, or paste `ethtool -i` along");
	return 0;
}

static int put_nic(struct paste *paste, struct pasted_nic *nic, struct error *err)
{
	struct import *import = paste->import;
	int rc = choose_driver(paste, nic, err);

	if (rc < 0)
		return rc;
	if (import->options->speed_bits_per_s)
		nic->setup.speed_bits_per_s = (uint64_t)import->options->speed_bits_per_s;
	writer_put(import->writer, &(struct record){ .type = RECORD_NIC,
						     .time_ns = import->origin_ns,
						     .nic = nic->setup });
	if (nic->periods.count && nic->dumps.count)
		paste_note(paste, nic, "the `ethtool -S` dumps",
			   "ethtool_stats.pl gave rates for the same NIC, and those were used",
			   "report the dumps on their own");
	return nic->periods.count ? periods_put(paste, nic, err) : dumps_put(paste, nic, err);
}

static int read_documents(struct import *import, const document_list *documents, struct error *err)
{
	struct paste paste = { .import = import };
	int rc = check_driver_option(&paste, err);

	array_each(document, documents)
		rc = rc ?: gather(&paste, *document, err);
	if (rc == 0 && !table_count(&paste.nics))
		rc = error_set(err, EINVAL, "%s ends before its first counter",
			       documents->items[0]->name);
	if (rc == 0 && table_count(&paste.nics) > MOST_INTERFACES) {
		rc = error_set(err, EINVAL, "ethtool's output is of over %d interfaces",
			       MOST_INTERFACES);
		error_remedy(err, "cut out those that matter");
	}
	name_unnamed(&paste);
	table_each(struct pasted_nic, nic, &paste.nics)
		rc = rc ?: put_nic(&paste, nic, err);
	paste_free(&paste);
	return rc;
}

const struct importer ethtool_importer = {
	.name = "ethtool, ethtool_stats.pl",
	.recognises = recognises,
	.read = read_documents,
};
