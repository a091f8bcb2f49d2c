/* Describes this machine, so that its recordings can be understood on another. */
#pragma once

#include <stdbool.h>

#include "recording/writer.h"

bool machine_is_virtual(void);
void machine_describe(struct writer *writer, uint64_t now_ns);
