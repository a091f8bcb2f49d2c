#include "probe/patch/instruction.h"

#include <Zydis/Zydis.h>

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return FLOW_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_END;
	default:
		return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ON;
	}
}

static bool is_immovable(const ZydisDecodedInstruction *decoded, enum flow flow)
{
	enum {
		CONDITION = 0x0f,
		SHORT_BRANCH = 0x70,
		NEAR_BRANCH = 0x80
	};
	int family = decoded->opcode & ~CONDITION;

	return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
	       decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	       (flow == FLOW_BRANCH && family != SHORT_BRANCH && family != NEAR_BRANCH);
}

static ZydisRegister widest(ZydisRegister part)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

static bool is_frame_register(ZydisRegister part)
{
	return widest(part) == ZYDIS_REGISTER_RSP || widest(part) == ZYDIS_REGISTER_RBP;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister whole)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && widest(operand->reg.value) == whole;
}

static void note_memory(struct instruction *out, const ZydisDecodedInstruction *decoded,
			const ZydisDecodedOperand *operand)
{
	ZydisRegister base = operand->mem.base;

	out->displacement = (int32_t)operand->mem.disp.value;
	out->is_indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
	out->accessed_bytes = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? 0 : operand->size / 8;
	out->mentions_frame |= is_frame_register(base) || is_frame_register(operand->mem.index);
	if (base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_EIP) {
		out->relative_at = decoded->raw.disp.offset;
		out->reference = instruction_end(out) + out->displacement;
	} else if (base == ZYDIS_REGISTER_NONE) {
		out->reference = operand->mem.disp.value;
	} else if (base == ZYDIS_REGISTER_RSP) {
		out->base = BASE_RSP;
	} else if (base == ZYDIS_REGISTER_RBP) {
		out->base = BASE_RBP;
	}
}

static void note_move(struct instruction *out, const ZydisDecodedOperand *to,
		      const ZydisDecodedOperand *from)
{
	out->loads_rsp = is_register(to, ZYDIS_REGISTER_RSP) &&
			 !is_register(from, ZYDIS_REGISTER_RBP) &&
			 (out->base == BASE_OTHER || out->accessed_bytes);
	out->copies_rsp =
		to->type == ZYDIS_OPERAND_TYPE_REGISTER && is_register(from, ZYDIS_REGISTER_RSP);
	out->sets_eax =
		is_register(to, ZYDIS_REGISTER_RAX) && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static void note_operands(struct instruction *out, const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands)
{
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded->operand_count; operand++) {
		out->changes_rsp |= is_register(operand, ZYDIS_REGISTER_RSP) &&
				    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
			note_memory(out, decoded, operand);
	}
	if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV || decoded->mnemonic == ZYDIS_MNEMONIC_LEA ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_XCHG)
		note_move(out, &operands[0], &operands[1]);
	if (decoded->operand_count_visible && operands->type == ZYDIS_OPERAND_TYPE_REGISTER)
		out->mentions_frame |= is_frame_register(operands->reg.value);
}

bool instruction_decode(struct instruction *out, const uint8_t *bytes, size_t size,
			uint64_t address)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
		return false;

	ZydisMnemonic mnemonic = decoded.mnemonic;
	*out = (struct instruction){
		.address = address,
		.bytes = bytes,
		.length = decoded.length,
		.flow = flow_of(&decoded),
		.modrm_at = decoded.raw.modrm.offset,
		.is_padding = mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_INT3,
		.is_landing = mnemonic == ZYDIS_MNEMONIC_ENDBR64,
		.is_syscall = mnemonic == ZYDIS_MNEMONIC_SYSCALL,
		.is_atomic = (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
			     mnemonic == ZYDIS_MNEMONIC_XCHG,
		.is_pop = mnemonic == ZYDIS_MNEMONIC_POP,
		.immediate = (uint32_t)decoded.raw.imm[0].value.u,
	};
	out->is_immovable = is_immovable(&decoded, out->flow);
	if (decoded.raw.imm[0].is_relative)
		out->target = instruction_end(out) + decoded.raw.imm[0].value.s;
	if (mnemonic != ZYDIS_MNEMONIC_NOP)
		note_operands(out, &decoded, operands);
	return true;
}
