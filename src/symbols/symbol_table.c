#include "symbols/symbol_table.h"

/* Every section keeps its number and its address, since symbols refer to those. */
static bool copy_section(Elf *out, Elf_Scn *section)
{
	Elf_Scn *copy = elf_newscn(out);
	Elf_Data *data = elf_newdata(copy);
	GElf_Shdr header;

	if (!data || !gelf_getshdr(section, &header))
		return false;

	bool is_kept = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_NOTE ||
		       (header.sh_type == SHT_STRTAB && !(header.sh_flags & SHF_ALLOC));
	const Elf_Data *given = is_kept ? elf_getdata(section, NULL) : NULL;

	if (given) {
		*data = *given;
	} else {
		header.sh_type = SHT_NOBITS;
		header.sh_flags &= SHF_ALLOC | SHF_EXECINSTR | SHF_WRITE;
		header.sh_entsize = 0;
		header.sh_addralign = data->d_align = 1;
		data->d_size = header.sh_size;
	}
	return gelf_update_shdr(copy, &header);
}

bool symbol_table_write(const struct object *object, int fd)
{
	Elf *out = elf_begin(fd, ELF_C_WRITE, NULL);
	GElf_Ehdr header = object->header;

	header.e_phoff = header.e_phnum = 0;

	bool is_whole =
		gelf_newehdr(out, gelf_getclass(object->elf)) && gelf_update_ehdr(out, &header);

	for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(object->elf, section));)
		is_whole = copy_section(out, section);
	is_whole = is_whole && elf_update(out, ELF_C_WRITE) > 0;
	elf_end(out);
	return is_whole;
}
