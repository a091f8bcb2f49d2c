/*
 * Both Intel's and Linux's trees have a mapfile.csv: a pattern of CPU ids, a version, and a file
 * (Intel) or a folder (Linux). It picks the model when given the whole tree. When given one model,
 * it catches the wrong one, whose events would open without complaint and count something else.
 */
#include "hardware/metrics/files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAPFILE "mapfile.csv"
#define MOST_METRIC_FILE_MB 64
#define MAX_MAPFILE_HEIGHT 4 /* above SPR/metrics/perf/x.json */

struct map_row {
	const char *pattern;
	const char *path;   /* in full */
	const char *folder; /* the model's, in full */
};

typedef ARRAY(struct map_row) map_rows;

static bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static bool has_mapfile(struct arena *arena, const char *folder)
{
	return access(arena_printf(arena, "%s/" MAPFILE, folder), F_OK) == 0;
}

static int is_json(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && has_suffix(entry->d_name, ".json");
}

static void add_folder(path_list *paths, struct arena *arena, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_json, alphasort);

	for (int i = 0; i < count; i++) {
		*array_push(paths) = arena_printf(arena, "%s/%s", folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

static void add_path(path_list *paths, struct arena *arena, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return;
	if (!S_ISDIR(status.st_mode)) {
		*array_push(paths) = path;
		return;
	}
	add_folder(paths, arena, path);
	add_folder(paths, arena, arena_printf(arena, "%s/events", path));
	add_folder(paths, arena, arena_printf(arena, "%s/metrics", path));
}

/* In Linux's tree, each architecture has its own mapfile. */
static const char *descend(struct catalog *catalog, const char *path)
{
	static const char *const ways[] = { "", "/arch", "/tools/perf/pmu-events/arch" };
	bool arm = catalog->row->model.vendor == VENDOR_ARM;

	for (size_t i = 0; i < LENGTH(ways); i++) {
		const char *folder = arena_printf(&catalog->arena, "%s%s/%s", path, ways[i],
						  arm ? "arm64" : "x86");

		if (has_mapfile(&catalog->arena, folder))
			return folder;
	}
	return path;
}

static const char *find_root(struct arena *arena, const char *path)
{
	char *folder = arena_string(arena, path);

	for (int height = 0; height <= MAX_MAPFILE_HEIGHT && *folder; height++) {
		if (has_mapfile(arena, folder))
			return folder;
		*strrchr(folder, '/') = '\0';
	}
	return NULL;
}

static void add_row(map_rows *rows, struct arena *arena, const char *root, char *line)
{
	const char *pattern = strsep(&line, ",");

	strsep(&line, ",");

	const char *path = strsep(&line, ",");

	/* Of a hybrid CPU's two kinds of core, the big one's events are taken. */
	if (!line || *pattern == '#' || strstr(line, "Atom"))
		return;
	path += strspn(path, "/");

	int folder_bytes = has_suffix(path, ".json") ? strcspn(path, "/") : strlen(path);

	*array_push(rows) = (struct map_row){
		.pattern = arena_string(arena, pattern),
		.path = arena_printf(arena, "%s/%s", root, path),
		.folder = arena_printf(arena, "%s/%.*s", root, folder_bytes, path),
	};
}

int metric_file_read(text_buffer *text, const char *path, struct error *err)
{
	FILE *in = fopen(path, "re");

	if (!in)
		return error_errno(err, "cannot read %s", path);

	int rc = slurp_text(text, in, path, MOST_METRIC_FILE_MB, err);
	fclose(in);
	return rc;
}

static int read_mapfile(map_rows *rows, struct arena *arena, const char *root, struct error *err)
{
	text_buffer text = { 0 };
	int rc = metric_file_read(&text, arena_printf(arena, "%s/" MAPFILE, root), err);

	*array_push(&text) = '\0';
	for (char *rest = text.items, *line; rc == 0 && (line = strsep(&rest, "\r\n"));)
		add_row(rows, arena, root, line);
	array_free(&text);
	return rc;
}

/* Order matters: the first row that matches names the model. */
static const struct map_row *first_match(const map_rows *rows, const char *id)
{
	array_each(row, rows)
		if (id && cpu_id_matches(id, row->pattern))
			return row;
	return NULL;
}

static const struct map_row *row_holding(const map_rows *rows, const char *path)
{
	array_each(row, rows)
		if (is_within(path, row->folder))
			return row;
	return NULL;
}

static int add_model(path_list *paths, struct catalog *catalog, const map_rows *rows,
		     const struct map_row *own, struct error *err)
{
	array_each(row, rows)
		if (strcmp(row->pattern, own->pattern) == 0)
			add_path(paths, &catalog->arena, row->path);
	if (paths->count)
		return 0;
	error_set(err, ENOENT, "the files for %s are missing from %s", catalog->cpu_id,
		  own->folder);
	error_remedy(err, "copy that folder there, or fetch the whole tree");
	return -ENOENT;
}

static int refuse_tree(const struct catalog *catalog, const char *root, struct error *err)
{
	if (catalog->cpu_id) {
		error_set(err, ENOENT, "%s/" MAPFILE " does not list this CPU, %s", root,
			  catalog->cpu_id);
		error_remedy(err, "use newer files, or those of this CPU's vendor");
	} else {
		error_set(err, ENOENT, "%s has files for many CPUs, and which one ran is not known",
			  root);
		error_remedy(err, "name it with --cpu, or give one model's folder");
	}
	return -ENOENT;
}

static int choose(path_list *paths, struct catalog *catalog, const map_rows *rows, const char *root,
		  const char *path, struct error *err)
{
	/* An id without its stepping, or its model, stands for the usual one. */
	const struct map_row *own =
		first_match(rows, catalog->cpu_id) ?: first_match(rows, catalog->row->typical_id);
	const struct map_row *given = row_holding(rows, path);

	if (strcmp(path, root) == 0 && !own)
		return refuse_tree(catalog, root, err);
	if (own && (strcmp(path, root) == 0 || strcmp(path, own->folder) == 0))
		return add_model(paths, catalog, rows, own, err);
	if (given && catalog->cpu_id && !(own && is_within(path, own->folder))) {
		error_set(err, EINVAL, "%s is for %s, but this CPU is %s", path, given->pattern,
			  catalog->cpu_id);
		error_remedy(err,
			     "give the folder that holds " MAPFILE ", and the model is picked");
		return -EINVAL;
	}
	add_path(paths, &catalog->arena, path);
	return 0;
}

int metric_files_find(struct metric_files *files, struct catalog *catalog, const char *path,
		      struct error *err)
{
	char resolved[PATH_MAX];
	struct stat status;
	map_rows rows = {};

	/* A pipe has no path of its own, nor a mapfile above it. */
	if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)) {
		*array_push(&files->paths) = files->place = arena_string(&catalog->arena, path);
		return 0;
	}
	if (!realpath(path, resolved))
		return error_errno(err, "cannot read %s", path);

	const char *place = descend(catalog, arena_string(&catalog->arena, resolved));
	const char *root = find_root(&catalog->arena, place);

	files->place = place;
	if (!root) {
		add_path(&files->paths, &catalog->arena, place);
		return 0;
	}
	files->mapfile = arena_printf(&catalog->arena, "%s/" MAPFILE, root);
	add_folder(&files->standards, &catalog->arena, root);

	int rc = read_mapfile(&rows, &catalog->arena, root, err)
			 ?: choose(&files->paths, catalog, &rows, root, place, err);

	array_free(&rows);
	return rc;
}
