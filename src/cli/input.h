/* What the commands that read inputs share: the options that select from them, and loading. */
#pragma once

#include "analyze/report.h"
#include "cli/cli.h"
#include "import/importer.h"
#include "verdict/verdict.h"

enum {
	OPTION_FROM = CLI_LONG_ONLY,
	OPTION_TO,
	OPTION_THREAD,
	OPTION_HOST,
	OPTION_SUMMED,
	OPTION_CPU,
	OPTION_METRICS,
	OPTION_LINK,
	OPTION_SPEED,
	OPTION_INTERVAL,
	OPTION_DRIVER,
	OPTION_FRAME_SIZE,
	OPTION_NIC_SCHEME,
	OPTION_OFFERED,
	OPTION_AFTER_SELECTION, /* where a command's own keys start */
};

/* clang-format off */
#define SELECTION_OPTIONS								\
	{ OPTION_FROM, "from", "SECONDS", "start this far into the recording" },	\
	{ OPTION_TO, "to", "SECONDS", "stop this far into it" },			\
	{ OPTION_HOST, "host", "NAME", "only this host, of several recorded at once" },	\
	{ OPTION_THREAD, "thread", "TID|NAME", "only this thread (repeatable)" },	\
	{ OPTION_SUMMED, "summed", NULL, "read a long recording quickly, in less detail" }

#define IMPORT_OPTIONS									\
	{ OPTION_METRICS, "metrics", "PATH", "load perfmon or pmu-events files (repeatable)" }, \
	{ OPTION_CPU, "cpu", "ID", "for other tools' files: the CPU, as GenuineIntel-6-6A" }, \
	{ OPTION_LINK, "link", "LINK", "the NIC's PCIe link, as gen3x16" },		\
	{ OPTION_SPEED, "speed", "SPEED", "its Ethernet speed, as 100G" },		\
	{ OPTION_DRIVER, "driver", "NAME", "its driver, if the counters do not tell" },	\
	{ OPTION_INTERVAL, "interval", "SECONDS", "the time between two dumps of counters" }

#define SCALING_OPTIONS									\
	{ OPTION_FRAME_SIZE, "size", "BYTES", "for a CSV of cores and rates: the frames (64)" }, \
	{ OPTION_NIC_SCHEME, "nic-model", "NAME", "the NIC, as 'whystall pcie' models it" }, \
	{ OPTION_OFFERED, "offered", "RATE", "the load that was offered, as 148Mpps" }
/* clang-format on */

struct input {
	struct selection selection;
	struct import_options import;
	struct reader *recording; /* either may be NULL */
	struct reader *imported;
	struct reader *readers[2]; /* those of the two that are not */
	struct report report;
};

/* Handles SELECTION_OPTIONS, IMPORT_OPTIONS and SCALING_OPTIONS. */
int input_option(struct input *input, int key, const char *value, struct error *err);

/* Builds one report from at most one recording and any other tools' files. Exits on wrong usage. */
int input_load(struct input *input, const struct command *command, int argc, char **argv,
	       struct error *err);

/* For reading the inputs again. */
struct report_origin input_origin(const struct input *input);

/* The verdict on its report, and on each phase. */
void input_judge(const struct input *input, struct verdict *verdict);

/* A `struct command`'s offer for those options. */
void input_offer(int key);

void input_free(struct input *input);

/* Fails if the file that the option names, if any, is one of the inputs, which end with NULL. */
int input_spare(char *const *inputs, const char *path, const char *option, struct error *err);

/* Creates the file that the option names, unless that would destroy a recording. */
int input_open_export(const char *path, const char *option, FILE **out, struct error *err);
