#include "cli/keep.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "cli/cli.h"

#define DEFAULT_DISK_BYTES 1000000000
#define LEAST_DISK_BYTES 2e5
#define MOST_DISK_BYTES 1e14
#define SHORTEST_NS 1e9
#define LONGEST_NS (24 * 3600e9)

struct unit {
	const char *name;
	double size;
};

/* NAN if the unit is none of these. */
static double quantity(const char *value, const struct unit *units, size_t count)
{
	char *unit;
	double number = strtod(value, &unit);

	for (size_t i = 0; i < count; i++)
		if (strcasecmp(unit, units[i].name) == 0)
			return number * units[i].size;
	return NAN;
}

int keep_take_duration(struct keep_options *keep, const char *value, struct error *err)
{
	static const struct unit units[] = {
		{ "", 1e9 }, { "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
	};
	double ns = quantity(value, units, LENGTH(units));

	if (!(ns >= SHORTEST_NS && ns <= LONGEST_NS))
		return error_set(err, EINVAL,
				 "--keep takes a time from 1s to 24h, such as 90s or 5m, not '%s'",
				 value);
	keep->duration_ns = llround(ns);
	return 0;
}

int keep_take_disk(struct keep_options *keep, const char *value, struct error *err)
{
	/* clang-format off */
	static const struct unit units[] = {
		{ "k", 1e3 }, { "kB", 1e3 }, { "KiB", 0x1p10 },
		{ "M", 1e6 }, { "MB", 1e6 }, { "MiB", 0x1p20 },
		{ "G", 1e9 }, { "GB", 1e9 }, { "GiB", 0x1p30 },
		{ "T", 1e12 }, { "TB", 1e12 }, { "TiB", 0x1p40 },
	};
	/* clang-format on */
	double bytes = quantity(value, units, LENGTH(units));

	if (!(bytes >= LEAST_DISK_BYTES && bytes <= MOST_DISK_BYTES))
		return error_set(
			err, EINVAL,
			"--keep-disk takes a size from 200k with its unit, such as 500M or "
			"2G, not '%s'",
			value);
	keep->disk_bytes = llround(bytes);
	return 0;
}

void keep_settle(struct keep_options *keep, const char *path)
{
	if (!keep->duration_ns && (keep->disk_bytes || keep->drops || keep->call_ns))
		cli_usage_error(
			&record_command,
			"--keep-disk, --save-on-drops and --save-on-call need --keep DURATION");
	if (keep->duration_ns && path && strcmp(path, "/dev/null") == 0)
		cli_usage_error(&record_command,
				"--keep saves beside its file, so -o cannot be /dev/null");
	keep->disk_bytes = keep->disk_bytes ?: DEFAULT_DISK_BYTES;
	keep->tell = cli_say;
}

void keep_announce(const struct keep_options *keep, const char *path)
{
	if (keep->duration_ns)
		cli_say("keeping the last %g s in %s, within %s of disk with its saves; "
			"for a save, run: kill -USR1 %d",
			seconds(keep->duration_ns), path, units_scaled(keep->disk_bytes, "B").text,
			getpid());
}
