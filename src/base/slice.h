/* The length of a thread's turns on a CPU that it shares. */
#pragma once

#include <stdint.h>

/*
 * A thread with shorter turns than the running one takes the CPU as it wakes, and does not wait for
 * a tick. Its share of the CPU stays the same. Linux before 6.12 takes no notice.
 */
void slice_request(uint64_t ns);
