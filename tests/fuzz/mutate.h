/* Changing a recording's records, which checksums and compression hide from plain mutation. */
#pragma once

#include "fuzz.h"
#include "recording/wire.h"

/* libFuzzer's own mutator. */
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most_bytes);

/* Each gives a whole recording or no bytes, and the caller frees it. They draw from random(). */
byte_buffer recording_mutate(struct input input);
byte_buffer recording_cross(struct input input, struct input other);
