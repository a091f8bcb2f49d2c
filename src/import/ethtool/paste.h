/* What the files say of each NIC, gathered before anything is worked out from it. */
#pragma once

#include "base/table.h"
#include "hardware/nic.h"
#include "import/importer.h"

#define DUMP_HEADER "NIC statistics:"

struct reading {
	const char *name;
	uint64_t value; /* in a period, a rate with a sign */
	const struct line *line;
};

/* A dump, or one period of ethtool_stats.pl. */
struct snapshot {
	const struct document *document;
	const struct line *line; /* its first */
	size_t position;	 /* among all of them */
	struct table readings;	 /* by name */
	bool is_partial;	 /* a period that lacks its start or its end */
	double date_before_s;	 /* 0 if none was pasted */
	double date_after_s;
};

typedef ARRAY(struct snapshot *) snapshot_list;

struct pasted_nic {
	struct nic_record setup; /* its name is empty where the files do not give one */
	const struct nic_driver *driver;
	snapshot_list dumps, periods;
};

struct paste {
	struct import *import;
	struct table nics; /* by name */
	ARRAY(struct snapshot *) snapshots;
	struct arena memory;
};

struct pasted_nic *paste_nic(struct paste *paste, const char *name);
struct snapshot *paste_snapshot(struct paste *paste, const struct document *document,
				const struct line *line);
void paste_free(struct paste *paste);

/* Says that something about this NIC is not known: "the rates" of eth0. */
void paste_note(struct paste *paste, const struct pasted_nic *nic, const char *what,
		const char *why, const char *remedy);

/* The interfaces that each ethtool with this option was given in a command. */
struct fields paste_interfaces_in(struct paste *paste, const char *command, const char *option,
				  const char *long_option);

/* That of the command's nth output; "" if it is not clear. */
static inline const char *paste_interface(struct fields interfaces, size_t nth)
{
	return interfaces.count ? interfaces.items[nth % interfaces.count] : "";
}

int paste_refuse_counters(const struct document *document, const struct line *line,
			  struct error *err);

/* Returns their layout, for the counts of a span. */
uint64_t paste_put_names(struct paste *paste, const struct pasted_nic *nic,
			 const char *const *names, size_t count);
void paste_put(struct paste *paste, const struct pasted_nic *nic, struct record counts);

struct reading *snapshot_find(const struct snapshot *snapshot, const char *name);
void snapshot_add(struct snapshot *snapshot, struct reading reading);

/* dumps.c and dump_spans.c: `ethtool -S` */
bool dumps_recognise(struct document *document);
int dumps_read(struct paste *paste, struct document *document, struct error *err);
int dumps_put(struct paste *paste, const struct pasted_nic *nic, struct error *err);

/* periods.c: ethtool_stats.pl */
bool periods_recognise(struct document *document);
int periods_read(struct paste *paste, struct document *document, struct error *err);
int periods_put(struct paste *paste, struct pasted_nic *nic, struct error *err);

/* setup.c: `ethtool`, and its -i, -g, -l, -c, -a and --show-priv-flags */
bool setup_recognise(struct document *document);
void setup_read(struct paste *paste, struct document *document);
