#include "collect/quota.h"

#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/located.h"
#include "collect/cgroup.h"

/* The folder may be under the target's own root, where anything could be mounted on the file. */
static bool read_text(char *text, size_t size, const struct quota *quota, const char *name)
{
	struct located file;
	struct statfs volume;

	if (!locate_path(&file, 0, "%s/%s", quota->folder, name))
		return false;

	bool is_read =
		fstatfs(file.handle, &volume) == 0 &&
		(volume.f_type == CGROUP2_SUPER_MAGIC || volume.f_type == CGROUP_SUPER_MAGIC) &&
		file_read(text, size, "/proc/self/fd/%d", file.handle) > 0;
	close(file.handle);
	return is_read;
}

static bool read_number(long *number, const struct quota *quota, const char *name)
{
	char text[32];

	*number = read_text(text, sizeof(text), quota, name) ? strtol(text, NULL, 10) : 0;
	return *number;
}

static bool read_limit(struct quota *quota)
{
	char text[64], *period;

	if (read_text(text, sizeof(text), quota, "cpu.max")) {
		quota->cgroup_version = 2;
		quota->quota_us = strtol(text, &period, 10);
		quota->period_us = strtol(period, NULL, 10);
	} else if (!read_number(&quota->quota_us, quota, "cpu.cfs_quota_us") ||
		   !read_number(&quota->period_us, quota, "cpu.cfs_period_us")) {
		return false;
	}
	return quota->quota_us > 0 && quota->period_us > 0;
}

static bool is_tighter(const struct quota *quota, const struct quota *other)
{
	return !other->quota_us || (double)quota->quota_us / quota->period_us <
					   (double)other->quota_us / other->period_us;
}

struct visitor {
	void (*visit)(void *context, const struct quota *quota);
	void *context;
};

static void visit_if_limited(void *context, const char *folder)
{
	const struct visitor *visitor = context;
	struct quota quota = { .cgroup_version = 1 };

	snprintf(quota.folder, sizeof(quota.folder), "%s", folder);
	if (read_limit(&quota))
		visitor->visit(visitor->context, &quota);
}

void quota_each(pid_t pid, void (*visit)(void *context, const struct quota *quota), void *context)
{
	cgroup_each_folder(pid, "cpu", visit_if_limited, &(struct visitor){ visit, context });
}

static void keep_tightest(void *context, const struct quota *quota)
{
	struct quota *tightest = context;

	if (is_tighter(quota, tightest))
		*tightest = *quota;
}

bool quota_find(struct quota *quota, pid_t pid)
{
	*quota = (struct quota){ 0 };
	quota_each(pid, keep_tightest, quota);
	return quota->quota_us != 0;
}

struct throttling quota_throttling(const struct quota *quota)
{
	char text[1024];

	if (!read_text(text, sizeof(text), quota, "cpu.stat"))
		return (struct throttling){ 0 };
	return (struct throttling){
		.all_periods = file_number_after(text, "nr_periods "),
		.periods = file_number_after(text, "\nnr_throttled "),
		.ns = file_number_after(text, "\nthrottled_usec ") * NS_PER_US
			      ?: file_number_after(text, "\nthrottled_time "),
	};
}
