#include "symbols/bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/table.h"
#include "symbols/sorted.h"

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

/* Of the letters that have data, 'R', which gives the encoding of addresses, comes last. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	if (!strchr(cie->augmentation, 'R') || !cie->augmentation_data_size)
		return DW_EH_PE_absptr;
	return cie->augmentation_data[cie->augmentation_data_size - 1];
}

static bool read_bound(struct bound *bound, const Dwarf_FDE *fde, uint8_t encoding,
		       uint64_t own_address)
{
	uint8_t format = encoding & ENCODING_FORMAT;
	size_t width = format == DW_EH_PE_sdata4 || format == DW_EH_PE_udata4 ? 4 : 8;
	uint64_t size = 0;

	if (fde->end - fde->start < (ptrdiff_t)(2 * width))
		return false;
	bound->start = 0;
	memcpy(&bound->start, fde->start, width);
	memcpy(&size, fde->start + width, width);
	if (format == DW_EH_PE_sdata4)
		bound->start = (int32_t)bound->start;
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		bound->start += own_address;
	bound->end = bound->start + size;
	return bound->start < bound->end;
}

static void read_entries(bound_list *bounds, const struct object *object, bool plain_only)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(object_section(object, ".eh_frame", &header), NULL);
	struct table encodings = { 0 };
	Dwarf_CFI_Entry entry;
	struct bound bound;

	if (!data || !data->d_buf)
		return;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(object->header.e_ident, data, true, offset, &next, &entry) == 0;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			if (plain_only && strpbrk(entry.cie.augmentation, "PS"))
				continue;
			*(uint8_t *)table_get(&encodings, &offset, sizeof(offset), 1) =
				address_encoding(&entry.cie);
			continue;
		}
		uint8_t *encoding = table_find(&encodings, &entry.fde.CIE_pointer, sizeof(offset));
		uint64_t own_address = header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf);
		if (encoding && read_bound(&bound, &entry.fde, *encoding, own_address))
			*array_push(bounds) = bound;
	}
	table_free(&encodings);
	array_sort(bounds, compare_addresses);
}

void bounds_read(bound_list *bounds, const struct object *object)
{
	read_entries(bounds, object, false);
}

void bounds_read_plain(bound_list *bounds, const struct object *object)
{
	read_entries(bounds, object, true);
}
