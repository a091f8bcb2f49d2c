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

/* A kernel that another tool recorded. Strings are empty where they are unknown. */
struct past_kernel {
	const char *build_id;
	const char *release;
	const char *landmark; /* a symbol, which shows how far that boot had moved the code */
	uint64_t landmark_address;
	uint64_t end; /* of its code or of its data */
};

/*
 * From now on names come only from the same build: the running kernel, or perf's copy of its
 * symbols. Without a build id it must be this very boot. Returns whether there are any.
 * *past must last.
 */
bool kernel_recall(struct kernel *kernel, const struct past_kernel *past);

/* Where a past kernel had a module, such as "[ext4]". The others' names are not trusted. */
void kernel_place_module(struct kernel *kernel, uint64_t address, uint64_t size, const char *name);

/* From a PERF_RECORD_KSYMBOL that registers code. Ignore those that unregister it. */
void kernel_announce(struct kernel *kernel, uint64_t address, uint64_t size, const char *name);

/* The offset in a description is from the function's start, so it gives away no address. */
struct code_key kernel_key(struct kernel *kernel, uint64_t address);
void kernel_describe(struct kernel *kernel, uint64_t address, struct description *out);

/* Fails, with the reason and the remedy, if names were needed and the kernel hid them. */
int kernel_check(const struct kernel *kernel, struct error *err);
