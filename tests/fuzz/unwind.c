/*
 * All that a target gives us to name and unwind its code: an ELF file, and after it perhaps its
 * registers and stack, a perf map, and the kernel's symbols. An ELF file's DWARF expressions are
 * too few of its bytes to be tried well, so one may stand in its place.
 */
#include "symbols/unwind.h"

#include <elf.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fuzz.h"
#include "symbols/body.h"
#include "symbols/cursor.h"
#include "symbols/declared.h"
#include "symbols/kernel.h"
#include "symbols/variable.h"

/* Addresses are small, so that a mutated byte or two make one. */
#define STACK 0x8000
#define JIT 0x10000
#define JIT_END 0x20000

#define SAMPLES 64
#define SAMPLE_STRIDE 4
#define BEFORE_ENTRY 128
#define MOST_FRAMES 16

static void make_maps(const char *path)
{
	struct stat status;

	EXPECT(stat(path, &status) == 0);

	char *text = alloc_printf("0-%x r-xp 0 %x:%x %lu %s\n%x-%x rwxp 0 0:0 0 \n", STACK,
				  major(status.st_dev), minor(status.st_dev), status.st_ino, path,
				  JIT, JIT_END);
	file_make("maps", (struct input){ (uint8_t *)text, strlen(text) });
	free(text);
}

static void describe(struct space *space, uint64_t address)
{
	struct description description;
	struct function_body body;

	space_key(space, address);
	space_describe(space, address, &description);
	EXPECT(description.count > 0 && description.count <= DESCRIPTION_MAX_FRAMES);
	for (size_t i = 0; i < description.count; i++)
		EXPECT(description.frames[i].function && description.frames[i].file);
	if (function_body_find(&body, space, address))
		function_body_source_folder(&body, space);
}

/* The first bytes are also the registers: each points into the stack, or is unknown. */
static struct registers registers_of(struct input stack, uint64_t pc)
{
	struct registers registers = { 0 };

	for (unsigned i = 0; i < MIN(REGISTER_COUNT, stack.size); i++)
		if (stack.bytes[i] % 2 == 0)
			registers_set(&registers, i, STACK + stack.bytes[i] * 4);
	registers_set(&registers, REGISTER_SP, STACK);
	registers_set(&registers, REGISTER_PC, pc);
	return registers;
}

/* Each operation is a byte, and then one for each of its two numbers. */
static void evaluate(struct input expression, struct input stack)
{
	struct stack_copy copy = { STACK, stack.bytes, stack.size };
	struct cursor cursor = { registers_of(stack, JIT), STACK, .stack = &copy };
	ARRAY(Dwarf_Op) operations = { 0 };
	uint64_t result;

	for (const uint8_t *at = expression.bytes; at + 3 <= expression.bytes + expression.size;
	     at += 3)
		*array_push(&operations) =
			(Dwarf_Op){ at[0], (int8_t)at[1], .number2 = (int8_t)at[2] };
	cursor_evaluate(&cursor, operations.items, operations.count, &result);
	array_free(&operations);
}

static void take_sample(struct space *space, uint64_t pc, struct input stack)
{
	struct registers registers = registers_of(stack, pc);
	uint64_t addresses[MOST_FRAMES];
	struct stack_copy copy = { STACK, stack.bytes, stack.size };
	struct unwind_result result = unwind(space, &registers, &copy, addresses, MOST_FRAMES);

	EXPECT(result.count > 0 && result.count <= MOST_FRAMES);
	describe(space, pc);
	describe(space, addresses[result.count - 1]);
}

static void take_samples(uint64_t entry, struct input stack)
{
	struct symbols *symbols = symbols_new();
	struct space *space = space_new(symbols, getpid());
	struct kernel *kernel = kernel_new(symbols);
	struct description description;
	struct error err;

	EXPECT(space_map_current(space, &err) == 0 && space_has_code(space, JIT));
	for (uint64_t i = 0; i < SAMPLES; i++)
		take_sample(space, entry - BEFORE_ENTRY + i * SAMPLE_STRIDE, stack);
	for (uint64_t address = JIT; address < JIT_END; address += JIT / 4) {
		take_sample(space, address, stack);
		kernel_key(kernel, address);
		kernel_describe(kernel, address, &description);
	}
	kernel_free(kernel);
	space_free(space);
	symbols_free(symbols);
}

/* As --call does. The first line is one more query. */
static void find_functions(struct input input)
{
	found_functions found = { 0 };
	char *query = input_text(input_take(&input, "\n"));
	struct search *search;
	struct error err;

	EXPECT(search_open(&search, getpid(), &err) == 0);
	search_find(search, "*", &found, &err);
	search_find(search, "inlined", &found, &err);
	search_find(search, query, &found, &err);
	array_each(function, &found) {
		struct loaded *loaded = search_module_at(search, function->address);

		if (loaded)
			declared_parameter_bytes(loaded, function->address);
	}
	array_free(&found);
	search_close(search);
	free(query);
}

void fuzz_unwind(struct input input)
{
	struct input program = input_take(&input, NEXT_FILE), stack = input_take(&input, NEXT_FILE);

	if (program.size && !input_starts_with(program, ELFMAG)) {
		evaluate(program, stack);
		return;
	}

	char *perf_map = alloc_printf("perf-%d.map", getpid());
	Elf64_Ehdr header = { 0 };

	memcpy(&header, program.bytes, MIN(program.size, sizeof(header)));
	make_maps(file_make("program", program));
	file_make(perf_map, input_take(&input, NEXT_FILE));
	file_make("kallsyms", input);
	free(perf_map);

	/* An ELF file is full of addresses, and so makes a fair stack. */
	take_samples(header.e_entry, stack.size ? stack : program);
	find_functions(stack);
	free(variable_name(getpid(), header.e_entry));
}
