#include "collect/quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

#define ROOT "/sys/fs/cgroup"

static bool read_limit(struct quota *quota)
{
	char text[64], *period;

	if (file_read(text, sizeof(text), "%s/cpu.max", quota->folder) > 0) {
		quota->quota_us = strtol(text, &period, 10);
		quota->period_us = strtol(period, NULL, 10);
	} else if (file_read_number(&quota->quota_us, "%s/cpu.cfs_quota_us", quota->folder) ||
		   file_read_number(&quota->period_us, "%s/cpu.cfs_period_us", quota->folder)) {
		return false;
	}
	return quota->quota_us > 0 && quota->period_us > 0;
}

static bool is_tighter(const struct quota *quota, const struct quota *other)
{
	return !other->quota_us || (double)quota->quota_us / quota->period_us <
					   (double)other->quota_us / other->period_us;
}

static void search_upwards(struct quota *tightest, const char *mount, const char *path)
{
	struct quota quota;

	snprintf(quota.folder, sizeof(quota.folder), "%s%s", mount, strcmp(path, "/") ? path : "");
	while (strlen(quota.folder) >= strlen(mount)) {
		if (read_limit(&quota) && is_tighter(&quota, tightest))
			*tightest = quota;
		*strrchr(quota.folder, '/') = '\0';
	}
}

static bool lists_cpu(char *controllers)
{
	for (const char *name; (name = strsep(&controllers, ","));)
		if (strcmp(name, "cpu") == 0)
			return true;
	return false;
}

bool quota_find(struct quota *quota, pid_t pid)
{
	char text[2 * PATH_MAX], *rest = text, *line;

	*quota = (struct quota){ 0 };
	if (file_read(text, sizeof(text), "/proc/%d/cgroup", pid) < 0)
		return false;
	/* Each line is number:controllers:path, with no controllers in version 2. */
	while ((line = strsep(&rest, "\n"))) {
		strsep(&line, ":");

		char *controllers = strsep(&line, ":");
		if (line && !*controllers)
			search_upwards(quota, ROOT, line);
		else if (line && lists_cpu(controllers))
			search_upwards(quota, ROOT "/cpu", line);
	}
	return quota->quota_us != 0;
}

static uint64_t statistic(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	return found ? strtoull(found + strlen(name), NULL, 10) : 0;
}

struct throttling quota_throttling(const struct quota *quota)
{
	char text[1024];

	if (file_read(text, sizeof(text), "%s/cpu.stat", quota->folder) < 0)
		return (struct throttling){ 0 };
	return (struct throttling){
		.periods = statistic(text, "\nnr_throttled "),
		.ns = statistic(text, "\nthrottled_usec ") * NS_PER_US
			      ?: statistic(text, "\nthrottled_time "),
	};
}
