/* The one hash function, for tables and checksums. Recordings depend on its values. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);
