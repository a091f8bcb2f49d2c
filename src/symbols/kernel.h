/* Names for the kernel's code, its modules and BPF programs. /proc/kallsyms is read at first use.
 */
#pragma once

#include "base/error.h"
#include "symbols/code.h"
#include "symbols/symbols.h"

struct kernel;

struct kernel *kernel_new(struct symbols *symbols);

/* Accepts NULL. */
void kernel_free(struct kernel *kernel);

/* From a PERF_RECORD_KSYMBOL that registers code. Ignore those that unregister it. */
void kernel_announce(struct kernel *kernel, uint64_t address, uint64_t size, const char *name);

/* The offset in a description is from the function's start, so it gives away no address. */
struct code_key kernel_key(struct kernel *kernel, uint64_t address);
void kernel_describe(struct kernel *kernel, uint64_t address, struct description *out);

/* Fails, with the reason and the remedy, if names were needed and the kernel hid them. */
int kernel_check(const struct kernel *kernel, struct error *err);
