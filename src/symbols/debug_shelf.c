#include "symbols/debug_shelf.h"

#include <errno.h>
#include <fts.h>
#include <unistd.h>

#include "base/table.h"
#include "symbols/locate.h"
#include "symbols/module.h"
#include "symbols/shared.h"
#include "symbols/symbol_table.h"

#define LEAST_ID_DIGITS 4

struct shelved {
	const char *path; /* among those given, or NULL */
	bool has_lines;
	bool tried;
	struct module *module;
};

struct debug_shelf {
	struct table by_build_id;
	struct arena paths;
	struct debuginfod debuginfod;
	struct name names[DESCRIPTION_MAX_FRAMES];
};

struct debug_shelf *debug_shelf_new(void)
{
	return alloc_zeroed(1, sizeof(struct debug_shelf));
}

static struct shelved *shelved(struct debug_shelf *shelf, const char *build_id)
{
	return table_get(&shelf->by_build_id, build_id, strlen(build_id), sizeof(struct shelved));
}

static struct object *open_object(const char *path)
{
	int fd = locate_open_path(path);

	return fd >= 0 ? object_from_file(fd) : NULL;
}

/* A stripped program and its debug file share an id, and often a folder. */
static bool add_file(struct debug_shelf *shelf, const char *path)
{
	struct object *object = open_object(path);
	GElf_Shdr header;
	bool has_lines = object && object_section(object, ".debug_info", &header);
	bool is_useful = object && object->build_id[0] &&
			 (has_lines || object_section(object, ".symtab", &header));

	if (is_useful && !shelved(shelf, object->build_id)->has_lines)
		*shelved(shelf, object->build_id) =
			(struct shelved){ arena_string(&shelf->paths, path),
					  .has_lines = has_lines };
	object_free(object);
	return is_useful;
}

int debug_shelf_add(struct debug_shelf *shelf, const char *path, struct error *err)
{
	char *const roots[] = { (char *)path, NULL };
	FTS *walk = access(path, R_OK) == 0
			    ? fts_open(roots, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, NULL)
			    : NULL;
	bool found = false;

	if (!walk)
		return error_errno(err, "cannot read %s", path);
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			found |= add_file(shelf, entry->fts_path);
	fts_close(walk);
	if (found)
		return 0;
	error_set(err, EINVAL, "%s holds no symbols with a build id", path);
	error_remedy(err, "give an unstripped program, its debug file, or a folder of such");
	return -EINVAL;
}

static struct module *open_module(struct debug_shelf *shelf, const char *path, const char *build_id)
{
	struct debug_search search = { getpid(), path, .debuginfod = &shelf->debuginfod };
	struct object *object = debug_file_by_id(&search, build_id);

	if (!object)
		return NULL;
	/* A debug file's segments no longer tell offsets, so here an offset is the address. */
	object->segments.count = 0;
	array_push(&object->segments)->p_filesz = UINT64_MAX;
	return module_open(object, &search);
}

static struct module *module_of(struct debug_shelf *shelf, const char *module, const char *build_id)
{
	size_t digits = strspn(build_id, "0123456789abcdef");

	/* It becomes part of a path. */
	if (digits < LEAST_ID_DIGITS || build_id[digits])
		return NULL;

	struct shelved *entry = shelved(shelf, build_id);

	if (!entry->tried)
		entry->module = open_module(shelf, entry->path ?: module, build_id);
	entry->tried = true;
	return entry->module;
}

bool debug_shelf_describe(struct debug_shelf *shelf, const char *module, const char *build_id,
			  uint64_t address, struct description *out)
{
	struct module *found = module_of(shelf, module, build_id);
	uint64_t group;

	description_start(out, module, address, "");
	return found && module_describe(found, address, out, shelf->names, &group);
}

const char *debug_shelf_source_folder(struct debug_shelf *shelf, const char *module,
				      const char *build_id, uint64_t address)
{
	struct module *found = module_of(shelf, module, build_id);

	return found ? module_source_folder(found, address) : "";
}

static int give_symbols(const char *path, symbols_taker *take, void *context, struct error *err)
{
	struct object *object = open_object(path);
	int fd = memfd_create("symbols", MFD_CLOEXEC);
	int rc = object && symbol_table_write(object, fd)
			 ? take(context, object->build_id, fd, err)
			 : error_set(err, EINVAL, "cannot copy the symbols of %s", path);

	if (fd >= 0)
		close(fd);
	object_free(object);
	return rc;
}

int debug_shelf_symbols(struct debug_shelf *shelf, symbols_taker *take, void *context,
			struct error *err)
{
	int rc = 0;

	table_each(struct shelved, entry, &shelf->by_build_id)
		if (entry->path)
			rc = rc ?: give_symbols(entry->path, take, context, err);
	return rc;
}

void debug_shelf_free(struct debug_shelf *shelf)
{
	if (!shelf)
		return;
	table_each(struct shelved, entry, &shelf->by_build_id)
		module_close(entry->module);
	table_free(&shelf->by_build_id);
	arena_free(&shelf->paths);
	debuginfod_close(&shelf->debuginfod);
	free(shelf);
}
