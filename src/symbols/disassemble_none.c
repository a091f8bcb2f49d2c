#include "symbols/disassemble.h"

bool disassemble(struct disassembly *out, const uint8_t *bytes, size_t size, uint64_t address)
{
	(void)out, (void)bytes, (void)size, (void)address;
	return false;
}
