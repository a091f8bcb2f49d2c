#include "symbols/search.h"

#include "base/file.h"
#include "symbols/loaded.h"

#define OWN_PROBES "/memfd:whystall-"
#define AUXV_MAX_ENTRIES 128

typedef ARRAY(struct loaded *) loaded_list;

struct search {
	pid_t pid;
	loaded_list modules; /* those mapped now, by address */
	loaded_list all;     /* unloaded ones too, since results point into them */
	uint64_t entry;
	uint64_t loader_base;
	struct debuginfod debuginfod;
	struct arena strings;
};

static void read_auxiliary_vector(struct search *search)
{
	Elf64_auxv_t entries[AUXV_MAX_ENTRIES] = { 0 };

	file_read((char *)entries, sizeof(entries), "/proc/%d/auxv", search->pid);
	for (size_t i = 0; i < AUXV_MAX_ENTRIES; i++) {
		if (entries[i].a_type == AT_ENTRY)
			search->entry = entries[i].a_un.a_val;
		if (entries[i].a_type == AT_BASE)
			search->loader_base = entries[i].a_un.a_val;
	}
}

static bool is_same_load(const struct mapping *a, const struct mapping *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       a->start - a->offset == b->start - b->offset;
}

static struct loaded *module_for(struct search *search, const struct mapping *mapping)
{
	array_each(known, &search->all) {
		if (is_same_load(&(*known)->mapping, mapping))
			return *known;
	}
	struct loaded *loaded = alloc_zeroed(1, sizeof(*loaded));
	const char *path = arena_string(&search->strings, mapping->path);

	loaded->pid = search->pid;
	loaded->mapping = *mapping;
	loaded->mapping.path = path;
	loaded->name = strrchr(path, '/') + 1;
	loaded->debug_search =
		(struct debug_search){ search->pid, path, .debuginfod = &search->debuginfod };
	loaded->strings = &search->strings;
	*array_push(&search->all) = loaded;
	return loaded;
}

/* Returns whether the list changed, or a negative errno. */
static int list_modules(struct search *search, struct error *err)
{
	struct maps maps = { 0 };
	loaded_list now = { 0 };
	int result = maps_read(&maps, search->pid, err);

	array_each(mapping, &maps.list) {
		if (!(mapping->protection & PROT_EXEC) || !mapping->inode ||
		    mapping->path[0] != '/' ||
		    strncmp(mapping->path, OWN_PROBES, strlen(OWN_PROBES)) == 0)
			continue;
		struct loaded *loaded = module_for(search, mapping);
		if (now.count && now.items[now.count - 1] == loaded)
			continue;
		if (result == 0 && (now.count >= search->modules.count ||
				    search->modules.items[now.count] != loaded))
			result = 1;
		*array_push(&now) = loaded;
	}
	if (result == 0)
		result = now.count != search->modules.count;
	maps_free(&maps);
	array_free(&search->modules);
	search->modules = now;
	return result;
}

int search_open(struct search **out, pid_t pid, struct error *err)
{
	struct search *search = alloc_zeroed(1, sizeof(*search));

	search->pid = pid;
	read_auxiliary_vector(search);
	int result = list_modules(search, err);
	if (result < 0) {
		search_close(search);
		return result;
	}
	*out = search;
	return 0;
}

bool search_refresh(struct search *search)
{
	struct error ignored;

	return list_modules(search, &ignored) > 0;
}

void search_close(struct search *search)
{
	if (!search)
		return;
	array_each(loaded, &search->all)
		loaded_free(*loaded);
	array_free(&search->all);
	array_free(&search->modules);
	debuginfod_close(&search->debuginfod);
	arena_free(&search->strings);
	free(search);
}

struct loaded *search_next_module(struct search *search, const struct loaded *previous)
{
	array_each(loaded, &search->modules) {
		if ((!previous || (*loaded)->mapping.start > previous->mapping.start) &&
		    loaded_read(*loaded))
			return *loaded;
	}
	return NULL;
}

struct loaded *search_module_at(struct search *search, uint64_t address)
{
	struct loaded *nearest = NULL;

	array_each(loaded, &search->modules) {
		if ((*loaded)->mapping.start <= address)
			nearest = *loaded;
	}
	return nearest && loaded_read(nearest) && address < nearest->text.end ? nearest : NULL;
}

struct loaded *search_program(struct search *search)
{
	return search_module_at(search, search->entry);
}

struct loaded *search_loader(struct search *search)
{
	array_each(loaded, &search->modules) {
		if (search->loader_base && (*loaded)->mapping.start >= search->loader_base)
			return loaded_read(*loaded) ? *loaded : NULL;
	}
	return NULL;
}
