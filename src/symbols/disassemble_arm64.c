#include <capstone/capstone.h>
#include <stdio.h>

#include "symbols/disassemble.h"

#define INSTRUCTION_BYTES 4

static uint64_t target_of(csh handle, const cs_insn *decoded)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	bool branches = decoded->id == ARM64_INS_BL || cs_insn_group(handle, decoded, CS_GRP_JUMP);

	if (!branches || !detail->op_count)
		return 0;

	const cs_arm64_op *last = &detail->operands[detail->op_count - 1];
	return last->type == ARM64_OP_IMM ? last->imm : 0;
}

bool disassemble(struct disassembly *out, const uint8_t *bytes, size_t size, uint64_t address)
{
	cs_insn *decoded;
	csh handle;

	if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
		return false;
	*out = (struct disassembly){ .size = INSTRUCTION_BYTES, .text = "(bad)" };
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (cs_disasm(handle, bytes, size, address, 1, &decoded)) {
		snprintf(out->text, sizeof(out->text), "%.16s%s%.100s", decoded->mnemonic,
			 *decoded->op_str ? " " : "", decoded->op_str);
		out->target = target_of(handle, decoded);
		cs_free(decoded, 1);
	}
	cs_close(&handle);
	return true;
}
