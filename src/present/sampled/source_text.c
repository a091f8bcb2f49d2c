#include "present/sampled/source_text.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#define MOST_FILE_BYTES ((off_t)32 << 20)
#define MOST_FILES 256

struct source_file {
	char *path;
	char *text;
	ARRAY(const char *) lines;
};

static const char *only_folder;

void source_texts_confine(const char *folder)
{
	only_folder = strcmp(folder, "/") == 0 ? NULL : folder;
}

static const char *ending_of(const char *path)
{
	return strrchr(basename(path), '.') ?: "";
}

/* By where the links led: a page gets passed on, and x.c could be one to anything. */
static bool may_quote(struct source_texts *texts, const char *path, int fd)
{
	char link[32], real[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, real, sizeof(real) - 1) < 0 ||
	    strcmp(ending_of(real), ending_of(path)) != 0)
		return false;
	if (!only_folder)
		return true;

	size_t length = strlen(only_folder);
	if (strncmp(real, only_folder, length) == 0 && real[length] == '/')
		return true;
	texts->withheld = texts->withheld ?: path;
	return false;
}

static char *read_text(struct source_texts *texts, const char *path, struct author author,
		       struct stat *status)
{
	int fd = locate_open_for(author, path);
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (may_quote(texts, path, fd) && fstat(fd, status) == 0 &&
	    status->st_size <= MOST_FILE_BYTES) {
		char *bytes = alloc_zeroed(status->st_size + 1, 1);

		text = read(fd, bytes, status->st_size) > 0 ? text_valid(bytes) : NULL;
		free(bytes);
	}
	close(fd);
	return text;
}

static void load(struct source_texts *texts, struct source_file *file, struct author author)
{
	struct stat status;

	file->text = table_count(&texts->files) > MOST_FILES
			     ? NULL
			     : read_text(texts, file->path, author, &status);
	if (!file->text) {
		texts->missing = texts->missing ?: file->path;
		return;
	}
	if ((uint64_t)status.st_mtim.tv_sec > texts->recorded_unix_ns / NS_PER_S)
		texts->changed = texts->changed ?: file->path;
	for (char *rest = file->text; rest;) {
		char *line = strsep(&rest, "\n");

		for (char *blank = line; (blank = strpbrk(blank, "\t\r\f"));)
			*blank = ' ';
		*array_push(&file->lines) = line + strspn(line, " ");
	}
}

const char *source_text(struct source_texts *texts, const char *folder, const char *name,
			struct author author, uint64_t line)
{
	if (!*name || !line)
		return "";

	char *path =
		*name == '/' || !*folder ? alloc_string(name) : alloc_printf("%s/%s", folder, name);
	char *key = alloc_printf("%u %s", author.user, path);
	struct source_file *file = table_get(&texts->files, key, strlen(key), sizeof(*file));

	free(key);

	if (file->path) {
		free(path);
	} else {
		file->path = path;
		load(texts, file, author);
	}
	return line <= file->lines.count ? file->lines.items[line - 1] : "";
}

void source_texts_free(struct source_texts *texts)
{
	table_each(struct source_file, file, &texts->files) {
		free(file->path);
		free(file->text);
		array_free(&file->lines);
	}
	table_free(&texts->files);
}
