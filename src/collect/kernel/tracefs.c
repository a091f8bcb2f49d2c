#include "collect/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define USUAL_PLACE "/sys/kernel/tracing"
#define FORMAT_BYTES 16384
#define STRING_BYTES 64

/* A mount that is attached nowhere: only its descriptor reaches it, and it ends with that. */
static int mount_privately(void)
{
	int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int fd = -1;

	if (context < 0)
		return -1;
	if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		fd = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	return fd;
}

int tracefs_open(struct tracefs *tracefs, struct error *err)
{
	bool is_mounted = access(USUAL_PLACE "/events", X_OK) == 0;

	*tracefs = (struct tracefs){
		.fd = is_mounted ? open(USUAL_PLACE, O_PATH | O_CLOEXEC) : mount_privately(),
		.formats = tep_alloc(),
	};
	if (tracefs->fd < 0)
		return error_errno(err, "cannot reach tracefs");
	tep_set_loglevel(TEP_LOG_NONE);
	return 0;
}

void tracefs_close(struct tracefs *tracefs)
{
	if (tracefs->fd >= 0)
		close(tracefs->fd);
	tep_free(tracefs->formats);
	table_free(&tracefs->strings);
}

struct tep_event *tracefs_event(struct tracefs *tracefs, const char *system, const char *name)
{
	struct tep_event *event = NULL;
	char format[FORMAT_BYTES];
	ssize_t length = file_read(format, sizeof(format), "/proc/self/fd/%d/events/%s/%s/format",
				   tracefs->fd, system, name);

	if (length <= 0 || tep_parse_format(tracefs->formats, &event, format, length, system))
		return NULL;
	return event;
}

/* Its lines are of the form: 0xffff800008f1c0a8 : "Rescheduling interrupts" */
static void find_string(const struct tracefs *tracefs, uint64_t address, char *text)
{
	int fd = openat(tracefs->fd, "printk_formats", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char line[256];

	if (!file)
		return;
	while (!*text && fgets(line, sizeof(line), file))
		if (strtoull(line, NULL, 16) == address)
			sscanf(line, "%*s : \"%63[^\"]", text);
	fclose(file);
}

const char *tracefs_string(struct tracefs *tracefs, uint64_t address)
{
	char *text = table_find(&tracefs->strings, &address, sizeof(address));

	if (!text) {
		text = table_get(&tracefs->strings, &address, sizeof(address), STRING_BYTES);
		find_string(tracefs, address, text);
	}
	return *text ? text : NULL;
}
