#include "symbols/loaded.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbols/image.h"
#include "symbols/plt.h"
#include "symbols/sorted.h"

#define VERSION_INDEX 0x7fff
#define MAX_VERSIONS 1024

static const char *clone_suffix(const char *name)
{
	static const char *const marks[] = { ".constprop.", ".isra.",	".part.",
					     ".cold",	    ".llvm.",	".lto_priv.",
					     ".localalias", ".__uniq.", ".specialized." };
	const char *dot = strchrnul(name, '.');

	for (; *dot; dot = strchrnul(dot + 1, '.')) {
		for (size_t i = 0; i < LENGTH(marks); i++) {
			if (strncmp(dot, marks[i], strlen(marks[i])) == 0)
				return dot;
		}
	}
	return dot;
}

static void read_versions(const struct object *object, const char *names[MAX_VERSIONS])
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(object_section_of_type(object, SHT_GNU_verdef, &header), NULL);
	GElf_Verdef version;
	GElf_Verdaux first;

	for (size_t at = 0; at < INT32_MAX && gelf_getverdef(data, (int)at, &version);
	     at += version.vd_next) {
		if (version.vd_ndx < MAX_VERSIONS && !(version.vd_flags & VER_FLG_BASE) &&
		    gelf_getverdaux(data, (int)(at + version.vd_aux), &first))
			names[version.vd_ndx] =
				elf_strptr(object->elf, header.sh_link, first.vda_name);
		if (!version.vd_next)
			break;
	}
}

static void add_symbols(struct loaded *loaded, const struct object *object, unsigned table)
{
	struct symbol_walk walk = symbol_walk_start(object, table);
	const char *versions[MAX_VERSIONS] = { 0 };

	read_versions(object, versions);
	while (symbol_walk_next(&walk)) {
		uint64_t address = walk.symbol.st_value + loaded->bias;
		GElf_Versym version = 0;

		/* A name with its version spelt out repeats one of the dynamic table's. */
		if (!symbol_names_code(&walk) || strchr(walk.name, '@') ||
		    address < loaded->text.start || address >= loaded->text.end)
			continue;
		gelf_getversym(walk.versions, walk.next - 1, &version);
		version &= VERSION_INDEX;
		*array_push(&loaded->symbols) = (struct code_symbol){
			.address = address,
			.name = walk.name,
			.version = version < MAX_VERSIONS ? versions[version] ?: "" : "",
			.suffix = clone_suffix(walk.name),
			.is_exported = table == SHT_DYNSYM,
			.is_superseded = walk.superseded,
			.is_resolver = GELF_ST_TYPE(walk.symbol.st_info) == STT_GNU_IFUNC,
		};
	}
	functions_add(&loaded->functions, object, table);
}

/* Several executable segments count as one, if they lie in the file as they do in memory. */
static struct bound find_text(const struct loaded *loaded)
{
	const GElf_Phdr *first = NULL;
	struct bound text = { 0 };

	array_each(segment, &loaded->object->segments) {
		if (!(segment->p_flags & PF_X))
			continue;
		first = first ?: segment;
		if (segment->p_vaddr - segment->p_offset == first->p_vaddr - first->p_offset)
			text = (struct bound){ first->p_vaddr + loaded->bias,
					       segment->p_vaddr + segment->p_filesz +
						       loaded->bias };
	}
	return text;
}

bool loaded_read(struct loaded *loaded)
{
	struct error ignored;
	struct image *image;
	GElf_Shdr header;

	if (loaded->tried)
		return loaded->object;
	loaded->tried = true;
	if (image_open(&image, loaded->pid, &loaded->mapping, &ignored) < 0)
		return false;
	loaded->object = image_unwrap(image, &loaded->bias);
	loaded->text = find_text(loaded);
	if (!object_section(loaded->object, ".debug_info", &header))
		loaded->debug = debug_file_find(&loaded->debug_search, loaded->object)
					?: debug_file_embedded(loaded->object);
	add_symbols(loaded, loaded->object, SHT_DYNSYM);
	add_symbols(loaded, loaded->object, SHT_SYMTAB);
	if (loaded->debug)
		add_symbols(loaded, loaded->debug, SHT_SYMTAB);
	array_sort(&loaded->symbols, compare_addresses);
	functions_sort(&loaded->functions);
	plt_add(&loaded->functions, loaded->object);
	bounds_read(&loaded->bounds, loaded->object);
	if (loaded->bounds.count)
		loaded->eh_frame = dwarf_getcfi_elf(loaded->object->elf);
	return true;
}

void loaded_free(struct loaded *loaded)
{
	table_free(&loaded->inlined);
	lines_close(loaded->lines);
	free(loaded->code);
	dwarf_cfi_end(loaded->eh_frame);
	array_free(&loaded->bounds);
	array_free(&loaded->functions.list);
	array_free(&loaded->symbols);
	object_free(loaded->debug);
	object_free(loaded->object);
	free(loaded);
}

struct lines *loaded_lines(struct loaded *loaded)
{
	if (!loaded->tried_lines)
		loaded->lines = lines_open(loaded->debug ?: loaded->object, &loaded->debug_search);
	loaded->tried_lines = true;
	return loaded->lines;
}

uint64_t loaded_offset(const struct loaded *loaded, uint64_t address)
{
	array_each(segment, &loaded->object->segments) {
		if (address - loaded->bias - segment->p_vaddr < segment->p_filesz)
			return address - loaded->bias - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

uint64_t loaded_address(const struct loaded *loaded, uint64_t offset)
{
	uint64_t address = object_address(loaded->object, offset);

	return address ? address + loaded->bias : 0;
}

bool loaded_bytes(const struct loaded *loaded, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset = loaded_offset(loaded, address);

	return (offset || address == loaded->text.start) &&
	       pread(loaded->object->fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

const uint8_t *loaded_code(struct loaded *loaded, uint64_t address)
{
	uint64_t size = loaded->text.end - loaded->text.start;

	if (address < loaded->text.start || address >= loaded->text.end || size > OBJECT_MAX_BYTES)
		return NULL;
	if (!loaded->code) {
		loaded->code = alloc_zeroed(1, size);
		if (!loaded_bytes(loaded, loaded->text.start, loaded->code, size)) {
			loaded->text.end = loaded->text.start;
			return NULL;
		}
	}
	return loaded->code + (address - loaded->text.start);
}

struct bound loaded_function(const struct loaded *loaded, uint64_t address)
{
	uint64_t own = address - loaded->bias;
	const struct function *function = functions_at(&loaded->functions, own);
	const struct bound *bound = array_floor(&loaded->bounds, own);

	if (function && !function->unsized)
		return (struct bound){ function->start + loaded->bias,
				       function->end + loaded->bias };
	if (bound && own < bound->end)
		return (struct bound){ bound->start + loaded->bias, bound->end + loaded->bias };
	return (struct bound){ address, address };
}

const struct function *loaded_name(const struct loaded *loaded, uint64_t address)
{
	const struct function *function =
		array_floor(&loaded->functions.list, address - loaded->bias);

	return function && function->start == address - loaded->bias ? function : NULL;
}

struct code_symbol *loaded_alias(const struct loaded *loaded, uint64_t address,
				 const struct code_symbol *previous)
{
	const struct code_symbol *symbol;

	if (previous)
		symbol = previous == loaded->symbols.items ? NULL : previous - 1;
	else
		symbol = array_floor(&loaded->symbols, address);
	return symbol && symbol->address == address ? (struct code_symbol *)symbol : NULL;
}

const char *loaded_label(const struct loaded *loaded, uint64_t address)
{
	const struct function *function = loaded_name(loaded, address);
	struct name name;

	if (function)
		return arena_string(loaded->strings, demangle(&name, function->name));
	return arena_printf(loaded->strings, "%s+0x%" PRIx64, loaded->name,
			    loaded_offset(loaded, address));
}

bool loaded_rule(const struct loaded *loaded, uint64_t address, struct rule *rule)
{
	return rule_from_cfi(rule, loaded->eh_frame, address - loaded->bias);
}

static const char *stem_of(const struct code_symbol *symbol, struct name *stem)
{
	snprintf(stem->text, sizeof(stem->text), "%.*s", (int)(symbol->suffix - symbol->name),
		 symbol->name);
	return stem->text;
}

const char *symbol_plain(const struct loaded *loaded, struct code_symbol *symbol)
{
	struct name stem;
	struct name plain;

	if (symbol->plain)
		return symbol->plain;
	demangle(&plain, *symbol->suffix ? stem_of(symbol, &stem) : symbol->name);
	bool same = strcmp(plain.text, symbol->name) == 0;
	symbol->plain = same ? symbol->name : arena_string(loaded->strings, plain.text);
	return symbol->plain;
}

const char *symbol_signature(const struct loaded *loaded, struct code_symbol *symbol,
			     struct name *out)
{
	const char *plain = symbol_plain(loaded, symbol);
	struct name stem;
	struct name whole;

	/* A template's signature starts with its return type. */
	demangle_with_parameters(&whole, stem_of(symbol, &stem));
	snprintf(out->text, sizeof(out->text), "%s", strstr(whole.text, plain) ?: plain);
	return out->text;
}
