/* The recordings that are served: the regular files of one folder, or just one of them. */
#pragma once

#include <jansson.h>

#include "recording/reader.h"

struct folder {
	int fd;
	char *path;	  /* absolute, and without links */
	const char *only; /* the name of the one file, or NULL */
};

/* The path is a folder's or a recording's. Close it even after an error. */
int folder_open(struct folder *folder, const char *path, struct error *err);
void folder_close(struct folder *folder);

/* The name holds no slash. Links are not followed. The limit is reader_adopt_within()'s. */
int folder_read(const struct folder *folder, const char *name, off_t most_damaged_bytes,
		struct reader **reader, struct error *err);

/* Whether anything at all has that name. */
bool folder_has(const struct folder *folder, const char *name);

/* What changes if the file does, or NULL if it is not served. The caller frees it. */
char *folder_stamp(const struct folder *folder, const char *name);

/* Adds "name" for people and "path" for requests. */
void folder_put_name(json_t *object, const char *name);

/* An earlier list, if there is one, spares reading the files that have not changed. */
int folder_list(json_t *root, const struct folder *folder, const json_t *earlier,
		struct error *err);
