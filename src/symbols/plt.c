/*
 * Linkers lay the stubs out in several ways, but every stub jumps through a slot of the global
 * offset table, and the relocation that fills that slot names the function.
 */
#include "symbols/plt.h"

#include "symbols/sorted.h"

#define STUB_BYTES 16
#define ARM64_BTI_C 0xd503245f

struct stub {
	uint64_t slot;
	struct function function;
};

typedef ARRAY(struct stub) stub_list;

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

static void add_stub(stub_list *stubs, uint64_t slot, uint64_t start, uint64_t size)
{
	*array_push(stubs) = (struct stub){
		.slot = slot,
		.function = { .start = start, .end = start + size, .plt = true },
	};
}

/* [endbr64] [bnd] jmp *slot(%rip) */
static void decode_x86_64(stub_list *stubs, const GElf_Shdr *header, const uint8_t *code,
			  size_t size)
{
	enum {
		JUMP_BYTES = 6,
		SHORT_STUB_BYTES = 8
	};
	/* A short stub is a bare jump and a two-byte nop. */
	bool is_short = size >= SHORT_STUB_BYTES && memcmp(code + JUMP_BYTES, "\x66\x90", 2) == 0;
	size_t step = is_short ? SHORT_STUB_BYTES : STUB_BYTES;

	for (size_t start = 0; start + step <= size; start += step) {
		size_t at = start;

		at += memcmp(code + at, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
		at += code[at] == 0xf2;
		if (at + JUMP_BYTES > size || memcmp(code + at, "\xff\x25", 2) != 0)
			continue;
		add_stub(stubs, header->sh_addr + at + JUMP_BYTES + (int32_t)word_at(code + at + 2),
			 header->sh_addr + start, step);
	}
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; add; br */
static void decode_arm64(stub_list *stubs, const GElf_Shdr *header, const uint8_t *code,
			 size_t size)
{
	for (size_t at = 0; at + STUB_BYTES <= size; at += 4) {
		uint32_t adrp = word_at(code + at);
		uint32_t ldr = word_at(code + at + 4);

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		uint64_t address = header->sh_addr + at;
		int64_t pages = (int32_t)((adrp >> 5 << 13) | (adrp >> 29 & 3) << 11) >> 11;
		uint64_t slot =
			(address & ~UINT64_C(0xfff)) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
		size_t landing = at >= 4 && word_at(code + at - 4) == ARM64_BTI_C ? 4 : 0;

		add_stub(stubs, slot, address - landing, STUB_BYTES + landing);
	}
}

static void decode_section(stub_list *stubs, const struct object *object, const char *name)
{
	GElf_Shdr header;
	Elf_Data *code = elf_getdata(object_section(object, name, &header), NULL);

	if (!code || !code->d_buf)
		return;
	if (object->header.e_machine == EM_X86_64)
		decode_x86_64(stubs, &header, code->d_buf, code->d_size);
	else if (object->header.e_machine == EM_AARCH64)
		decode_arm64(stubs, &header, code->d_buf, code->d_size);
}

static const char *relocation_name(const GElf_Rela *relocation, const struct symbol_walk *imports,
				   const struct functions *functions)
{
	GElf_Sym symbol;
	int index = GELF_R_SYM(relocation->r_info);

	/* Without a symbol, the addend is the resolver of one of the module's own functions. */
	if (index == 0) {
		const struct function *resolver = functions_at(functions, relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (!gelf_getsym(imports->symbols, index, &symbol))
		return NULL;
	return elf_strptr(imports->elf, imports->strings, symbol.st_name);
}

static void name_stubs(stub_list *stubs, const struct object *object, const char *section,
		       const struct functions *functions)
{
	struct symbol_walk imports = symbol_walk_start(object, SHT_DYNSYM);
	Elf_Data *relocations = object_section_data(object, section);
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		struct stub *stub = (struct stub *)array_floor(stubs, relocation.r_offset);

		if (stub && stub->slot == relocation.r_offset)
			stub->function.name = relocation_name(&relocation, &imports, functions);
	}
}

void plt_add(struct functions *functions, const struct object *object)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	stub_list stubs = { 0 };

	for (size_t i = 0; i < LENGTH(sections); i++)
		decode_section(&stubs, object, sections[i]);
	array_sort(&stubs, compare_addresses);
	name_stubs(&stubs, object, ".rela.plt", functions);
	name_stubs(&stubs, object, ".rela.dyn", functions);
	array_each(stub, &stubs) {
		if (stub->function.name)
			*array_push(&functions->list) = stub->function;
	}
	array_free(&stubs);
	functions_sort(functions);
}
