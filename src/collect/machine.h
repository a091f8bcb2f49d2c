/* Describes this machine, so that its recordings can be understood on another. */
#pragma once

#include "recording/writer.h"

void machine_describe(struct writer *writer, uint64_t now_ns);
