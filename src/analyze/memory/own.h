/* The program's own share of DRAM traffic, from its cores' events, and the room for more of it. */
#pragma once

#include "analyze/memory/memory.h"

/* Where no memory controller was counted, it also fills in the machine's reads as an estimate. */
void own_share_finish(struct report *report);
