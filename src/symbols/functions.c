#include "symbols/functions.h"

#include <sys/param.h>

#include "symbols/sorted.h"

/* How many labels and inner symbols to look past for the function that encloses an address. */
#define MAX_NESTED 16

enum {
	RANK_GLOBAL = 1 << 8, /* below this, the shorter name wins */
	RANK_UNDERSCORE = 1 << 9,
	RANK_EXPORTED = 1 << 11,
	RANK_SIZED = 1 << 12,
};

/* Prefers the name that people call: malloc to __libc_malloc and __GI___libc_malloc. */
static int rank(const struct symbol_walk *walk, unsigned table)
{
	return (walk->symbol.st_size ? RANK_SIZED : 0) +
	       (table == SHT_DYNSYM && !walk->superseded ? RANK_EXPORTED : 0) -
	       (int)MIN(strspn(walk->name, "_"), 3) * RANK_UNDERSCORE +
	       (GELF_ST_BIND(walk->symbol.st_info) == STB_GLOBAL ? RANK_GLOBAL : 0) -
	       (int)strnlen(walk->name, RANK_GLOBAL - 1);
}

bool symbol_names_code(const struct symbol_walk *walk)
{
	unsigned type = GELF_ST_TYPE(walk->symbol.st_info);

	/* Hand-written assembly often has no type. "$x" and ".L1" are the assembler's own marks. */
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && walk->name[0] != '$' && walk->name[0] != '.');
}

void functions_add(struct functions *functions, const struct object *object, unsigned type)
{
	struct symbol_walk walk = symbol_walk_start(object, type);

	while (symbol_walk_next(&walk)) {
		const GElf_Sym *symbol = &walk.symbol;
		GElf_Shdr section;

		if (!symbol_names_code(&walk) ||
		    !gelf_getshdr(elf_getscn(object->elf, symbol->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			continue;
		/* Only a full table shows where a symbol without a size must have ended. */
		if (!symbol->st_size && type == SHT_DYNSYM)
			continue;
		*array_push(&functions->list) = (struct function){
			.start = symbol->st_value,
			.end = symbol->st_size ? symbol->st_value + symbol->st_size
					       : section.sh_addr + section.sh_size,
			.name = walk.name,
			.rank = rank(&walk, type),
			.unsized = !symbol->st_size,
		};
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->rank, a->rank);
}

void functions_sort(struct functions *functions)
{
	struct function *items = functions->list.items;
	size_t kept = 0;

	array_sort(&functions->list, compare_functions);
	array_each(function, &functions->list) {
		if (!kept || items[kept - 1].start != function->start)
			items[kept++] = *function;
	}
	functions->list.count = kept;
}

const struct function *functions_at(const struct functions *functions, uint64_t address)
{
	const struct function *nearest = array_floor(&functions->list, address);

	if (!nearest)
		return NULL;
	for (long back = 0; back <= MIN(nearest - functions->list.items, MAX_NESTED); back++) {
		const struct function *function = nearest - back;

		if (!function->unsized && address < function->end)
			return function;
	}
	return address < nearest->end ? nearest : NULL;
}
