/* Many small reads of another process's memory, in few system calls. */
#pragma once

#include "base/array.h"
#include "probe/memory.h"

struct piece {
	uint64_t address;
	void *buffer;
	size_t bytes;
};

typedef ARRAY(struct piece) piece_list;

static inline void gather_add(piece_list *pieces, uint64_t address, void *buffer, size_t bytes)
{
	*array_push(pieces) = (struct piece){ address, buffer, bytes };
}

/*
 * Fills each buffer, with zeros if its piece cannot be read, and empties the list. Returns -ESRCH
 * if the memory has gone, and then the buffers mean nothing.
 */
int gather(const struct memory *memory, piece_list *pieces);
