#include "present/sampled/source_text.h"

#include <fcntl.h>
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

static bool may_read(struct source_texts *texts, const char *path)
{
	if (!only_folder)
		return true;

	char *real = realpath(path, NULL);
	size_t length = strlen(only_folder);
	bool is_inside = real && strncmp(real, only_folder, length) == 0 && real[length] == '/';

	if (real && !is_inside)
		texts->withheld = texts->withheld ?: path;
	free(real);
	return is_inside;
}

/* The recording names the path, and merely opening a FIFO or a device can block or act. */
static char *read_regular_file(const char *path, struct stat *status)
{
	if (stat(path, status) < 0 || !S_ISREG(status->st_mode) || !status->st_size ||
	    status->st_size > MOST_FILE_BYTES)
		return NULL;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return NULL;

	char *bytes = alloc_zeroed(status->st_size + 1, 1);
	char *text = read(fd, bytes, status->st_size) > 0 ? text_valid(bytes) : NULL;

	close(fd);
	free(bytes);
	return text;
}

static void load(struct source_texts *texts, struct source_file *file)
{
	struct stat status;

	file->text = table_count(&texts->files) > MOST_FILES || !may_read(texts, file->path)
			     ? NULL
			     : read_regular_file(file->path, &status);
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
			uint64_t line)
{
	if (!*name || !line)
		return "";

	char *path =
		*name == '/' || !*folder ? alloc_string(name) : alloc_printf("%s/%s", folder, name);
	struct source_file *file = table_get(&texts->files, path, strlen(path), sizeof(*file));

	if (file->path) {
		free(path);
	} else {
		file->path = path;
		load(texts, file);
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
