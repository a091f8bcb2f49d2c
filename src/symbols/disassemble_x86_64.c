#include <Zydis/Zydis.h>

#include "symbols/disassemble.h"

static void format(struct disassembly *out, const ZydisDecodedInstruction *decoded,
		   const ZydisDecodedOperand *operands, uint64_t address)
{
	static const struct {
		ZydisFormatterProperty name;
		ZyanUPointer value;
	} style[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	ZydisFormatter formatter;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < ZYAN_ARRAY_LENGTH(style); i++)
		ZydisFormatterSetProperty(&formatter, style[i].name, style[i].value);
	ZydisFormatterFormatInstruction(&formatter, decoded, operands,
					decoded->operand_count_visible, out->text,
					sizeof(out->text), address, NULL);
}

bool disassemble(struct disassembly *out, const uint8_t *bytes, size_t size, uint64_t address)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	*out = (struct disassembly){ .size = 1, .text = "(bad)" };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
		return true;
	out->size = decoded.length;
	if (decoded.raw.imm[0].is_relative)
		out->target = address + decoded.length + decoded.raw.imm[0].value.u;
	format(out, &decoded, operands, address);
	return true;
}
