/* Which of the vendor's files a path stands for, on one CPU. */
#pragma once

#include "base/slurp.h"
#include "hardware/metrics/store.h"

typedef ARRAY(const char *) path_list;

struct metric_files {
	const char *place;   /* the path in full, or the folder in it for this architecture */
	const char *mapfile; /* NULL if there is none */
	path_list paths;
	path_list standards; /* beside mapfile.csv: what Arm's ArchStdEvent refers to */
};

/* The catalog owns the paths. Free the lists even after an error. */
int metric_files_find(struct metric_files *files, struct catalog *catalog, const char *path,
		      struct error *err);

int metric_file_read(text_buffer *text, const char *path, struct error *err);
