#include "serve/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/describe.h"
#include "base/clock.h"
#include "serve/json.h"
#include "serve/request.h"

/* A recorder writes twice a second. One that has been silent this long has died. */
#define SILENT_S 5
/* Or one ruined file would hold up the list, and with it every page. */
#define MOST_DAMAGED_BYTES ((off_t)32 << 20)

int folder_open(struct folder *folder, const char *path, struct error *err)
{
	struct stat status;

	*folder = (struct folder){ .fd = -1, .path = realpath(path, NULL) };
	if (!folder->path || stat(folder->path, &status) < 0)
		return error_errno(err, "cannot open %s", path);
	if (!S_ISDIR(status.st_mode)) {
		struct reader *reader = NULL;
		int rc = reader_open(&reader, path, err);
		char *name = strrchr(folder->path, '/');

		reader_close(reader);
		if (rc < 0)
			return rc;
		*name = '\0';
		folder->only = name + 1;
	}
	folder->fd = open(*folder->path ? folder->path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return folder->fd < 0 ? error_errno(err, "cannot open the folder %s", folder->path) : 0;
}

void folder_close(struct folder *folder)
{
	if (folder->fd >= 0)
		close(folder->fd);
	free(folder->path);
}

static bool is_served(const struct folder *folder, const char *name, struct stat *status)
{
	return (!folder->only || strcmp(name, folder->only) == 0) &&
	       fstatat(folder->fd, name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status->st_mode);
}

int folder_read(const struct folder *folder, const char *name, off_t most_damaged_bytes,
		struct reader **reader, struct error *err)
{
	struct stat status;

	if (!is_served(folder, name, &status))
		return error_set(err, ENOENT, "there is no recording named %s here", name);

	int fd =
		openat(folder->fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

	return fd < 0 ? error_errno(err, "cannot open %s", name)
		      : reader_adopt_within(reader, fd, most_damaged_bytes, name, err);
}

bool folder_has(const struct folder *folder, const char *name)
{
	return faccessat(folder->fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

void folder_put_name(json_t *object, const char *name)
{
	char *escaped = request_escape(name);

	put_any_text(object, "name", name);
	json_object_set_new(object, "path", json_sprintf("recordings/%s", escaped));
	free(escaped);
}

static void put_run(json_t *entry, struct reader *reader, bool is_fresh)
{
	struct report report = { 0 };

	describe_run(&report, &reader, 1);
	put_text(entry, "state",
		 report.run.ended ? "complete"
		 : is_fresh	  ? "recording"
				  : "incomplete");
	put_known_text(entry, "command", report.run.command);
	put_text(entry, "hostname", report.machine.hostname);
	if (report.run.unix_time_ns)
		put_count(entry, "unix_time_s", report.run.unix_time_ns / NS_PER_S);
	put_figure(entry, "duration_s", seconds(report.run.recorded_ns));
	report_free(&report);
}

/* False if it neither is a recording nor is named as one. */
static bool describe(json_t *entry, const struct folder *folder, const char *name,
		     const struct stat *status)
{
	struct reader *reader = NULL;
	struct error err;

	if (folder_read(folder, name, MOST_DAMAGED_BYTES, &reader, &err) == 0) {
		put_run(entry, reader, labs(time(NULL) - status->st_mtime) <= SILENT_S);
		reader_close(reader);
		return true;
	}
	put_text(entry, "state", "unreadable");
	put_error(entry, &err);
	return strcmp(strrchr(name, '.') ?: "", ".why") == 0;
}

static char *stamp_of(const struct stat *status)
{
	return alloc_printf("%jx-%jx-%jx.%lx", (uintmax_t)status->st_ino,
			    (uintmax_t)status->st_size, (uintmax_t)status->st_ctim.tv_sec,
			    status->st_ctim.tv_nsec);
}

char *folder_stamp(const struct folder *folder, const char *name)
{
	struct stat status;

	return is_served(folder, name, &status) ? stamp_of(&status) : NULL;
}

static json_t *settled_by_stamp(const json_t *list)
{
	json_t *index = alloc_check(json_object());

	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *entry = json_array_get(list, i);

		if (strcmp(json_string_value(json_object_get(entry, "state")), "recording") != 0)
			json_object_set(index, json_string_value(json_object_get(entry, "stamp")),
					entry);
	}
	return index;
}

static void list_file(json_t *list, const struct folder *folder, const char *name,
		      const json_t *settled)
{
	struct stat status;

	if (!is_served(folder, name, &status))
		return;

	char *stamp = stamp_of(&status);
	json_t *known = json_object_get(settled, stamp);
	json_t *entry = alloc_check(known ? json_copy(known) : json_object());

	folder_put_name(entry, name);
	put_count(entry, "size_bytes", status.st_size);
	put_text(entry, "stamp", stamp);
	if (known || describe(entry, folder, name, &status))
		json_array_append(list, entry);
	json_decref(entry);
	free(stamp);
}

int folder_list(json_t *root, const struct folder *folder, const json_t *earlier, struct error *err)
{
	struct dirent **files;
	int count = scandirat(folder->fd, ".", &files, NULL, alphasort);

	if (count < 0)
		return error_errno(err, "cannot list %s", folder->path);
	put_any_text(root, "folder", folder->path);
	put_flag(root, "is_one_file", folder->only);

	json_t *list = put_array(root, "recordings");
	json_t *settled = settled_by_stamp(json_object_get(earlier, "recordings"));

	for (int i = 0; i < count; i++) {
		list_file(list, folder, files[i]->d_name, settled);
		free(files[i]);
	}
	free(files);
	json_decref(settled);
	return 0;
}
