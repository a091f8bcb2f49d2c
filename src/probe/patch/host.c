/*
 * An unwinder gives up at a return address for which it finds no entry, and only code running in
 * the target could register one. So hooks borrow an entry. A function that keeps a frame pointer
 * and saves every register has the very frame that hook_entry.S builds; if it has no exception
 * handlers, nothing else in its entry matters. Compilers leave padding after the jumps in such a
 * function, and that is where the call goes. It stays for good, since a thread may yet return to
 * it.
 */
#include "probe/patch/host.h"

#include <errno.h>

#include "probe/patch/body.h"

#define WORD_BYTES 8

/* call *TARGET(%rbp); jmp *RESUME(%rbp) */
static const uint8_t host_code[HOST_BYTES] = { 0xff, 0x55, 0xd0, 0xff, 0x65, 0xc8 };

/* Nearer a function's start, padding may be a stepping stone (plan.h). */
#define FUNCTION_HEAD_BYTES 144

static bool describes_hook_frame(const struct loaded *module, uint64_t address)
{
	/* By their DWARF numbers: rip, rbp, r15 to r12 and rbx. */
	static const unsigned saved[] = { REGISTER_PC, REGISTER_FP, 15, 14, 13, 12, 3 };
	struct rule rule;

	if (!loaded_rule(module, address, &rule) || rule.flags || rule.frame.expression ||
	    rule.frame.base != REGISTER_FP || rule.frame.offset != 2 * WORD_BYTES)
		return false;
	for (size_t i = 0; i < LENGTH(saved); i++) {
		const struct place *place = rule_saved(&rule, saved[i]);

		if (!place || place->offset != -WORD_BYTES * (int)(i + 1))
			return false;
	}
	return true;
}

static bool is_free_or_host(const struct memory *memory, const struct instruction *padding)
{
	return memory_holds(memory, padding->address, padding->bytes, HOST_BYTES) ||
	       memory_holds(memory, padding->address, host_code, HOST_BYTES);
}

static uint64_t find_in_function(const struct memory *memory, struct loaded *module,
				 struct bound function)
{
	struct body body = { 0 };
	uint64_t host = 0;

	if (!describes_hook_frame(module, (function.start + function.end) / 2) ||
	    !body_read(&body, module, function.start))
		return 0;
	array_each(instruction, &body.code) {
		struct bound padding = dead_padding_at(&body.code, instruction);
		uint64_t end = padding.start + HOST_BYTES;

		if (!host && padding.start >= function.start + FUNCTION_HEAD_BYTES &&
		    end <= padding.end && padding.end <= function.end &&
		    !body_jumps_into(&body, padding.start, end) &&
		    describes_hook_frame(module, padding.start) &&
		    describes_hook_frame(module, end - 1) && is_free_or_host(memory, instruction))
			host = padding.start;
	}
	body_free(&body);
	return host;
}

static uint64_t find_in_module(const struct memory *memory, struct loaded *module)
{
	bound_list functions = { 0 };
	uint64_t host = 0;

	if (!module)
		return 0;
	bounds_read_plain(&functions, module->object);
	for (size_t i = 0; i < functions.count && !host; i++)
		host = find_in_function(memory, module,
					(struct bound){ functions.items[i].start + module->bias,
							functions.items[i].end + module->bias });
	array_free(&functions);
	return host;
}

static bool is_runtime(const struct loaded *module)
{
	static const char *const names[] = { "libc.so", "libstdc++.so", "libgcc_s.so" };

	for (size_t i = 0; i < LENGTH(names); i++) {
		if (strncmp(module->name, names[i], strlen(names[i])) == 0)
			return true;
	}
	return false;
}

/* Only in modules that are never unloaded. */
static uint64_t find(const struct memory *memory, struct search *search)
{
	uint64_t host = find_in_module(memory, search_loader(search))
				?: find_in_module(memory, search_program(search));

	for (struct loaded *module = NULL; !host && (module = search_next_module(search, module));)
		host = is_runtime(module) ? find_in_module(memory, module) : 0;
	return host;
}

static bool has_exception_handlers(struct search *search)
{
	GElf_Shdr header;

	for (struct loaded *module = NULL; (module = search_next_module(search, module));) {
		if (object_section(module->object, ".gcc_except_table", &header))
			return true;
	}
	return false;
}

int host_prepare(uint64_t *address, const struct memory *memory, struct search *search,
		 struct error *err)
{
	*address = find(memory, search);
	if (*address)
		return memory_write_code(memory, *address, host_code, sizeof(host_code), err);
	if (!has_exception_handlers(search))
		return 0;
	error_set(err, ENOTSUP,
		  "exceptions could not pass a hook in process %d: it has no "
		  "unwind entry that fits one",
		  memory->pid);
	error_remedy(err, "build it with -O2 -fno-omit-frame-pointer, or link it with glibc");
	return -ENOTSUP;
}
