/* The test unwinds itself, from a copy of its own stack. */
#include "unit.h"

#include <alloca.h>
#include <dwarf.h>
#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "symbols/cursor.h"
#include "symbols/memory.h"

#define MAX_FRAMES 128
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define SEPARATE __attribute__((noinline, used))

static struct symbols *symbols;
static struct space *space;
static uint64_t addresses[MAX_FRAMES];

static struct {
	struct registers registers;
	struct stack_copy stack;
	char bytes[1 << 16];
	void *expected[MAX_FRAMES]; /* by libgcc's unwinder */
	int expected_count;
} sample;

static void set_registers(const mcontext_t *context)
{
#if defined(__x86_64__)
	static const int by_number[REGISTER_COUNT] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
						       REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,
						       REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
						       REG_R15, REG_RIP };
	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		registers_set(&sample.registers, i, context->gregs[by_number[i]]);
#else
	for (unsigned i = 0; i <= REGISTER_LR; i++)
		registers_set(&sample.registers, i, context->regs[i]);
	registers_set(&sample.registers, REGISTER_SP, context->sp);
	registers_set(&sample.registers, REGISTER_PC, context->pc);
#endif
}

SEPARATE static void take_sample(void)
{
	enum {
		STEP_BYTES = 64
	};
	static ucontext_t context;
	struct stack_copy *stack = &sample.stack;

	sample.expected_count = backtrace(sample.expected, MAX_FRAMES);
	getcontext(&context);
	set_registers(&context.uc_mcontext);
	*stack = (struct stack_copy){ sample.registers.values[REGISTER_SP], sample.bytes, 0 };
	while (stack->size < sizeof(sample.bytes) &&
	       memory_read(getpid(), stack->address + stack->size, sample.bytes + stack->size,
			   STEP_BYTES))
		stack->size += STEP_BYTES;
}

static struct unwind_result unwind_sample(void)
{
	return unwind(space, &sample.registers, &sample.stack, addresses, MAX_FRAMES);
}

static const char *function_at(uint64_t address)
{
	struct description description;

	space_describe(space, address, &description);
	return description.frames[description.count - 1].function;
}

static void assert_agrees_with_libgcc(void)
{
	struct unwind_result result = unwind_sample();

	assert_int_equal(result.end, UNWIND_COMPLETE);
	assert_string_equal(function_at(addresses[0]), "take_sample");
	assert_string_equal(function_at(addresses[result.count - 1]), "_start");
	/* A sanitizer's backtrace() adds a frame of its own. */
	assert_in_range(sample.expected_count, result.count, result.count + 1);
	for (size_t back = 1; back < result.count; back++) {
		uint64_t expected = (uint64_t)sample.expected[sample.expected_count - back];

		assert_in_range(addresses[result.count - back], expected - 1, expected);
	}
}

SEPARATE static void with_large_frame(void)
{
	volatile char filler[9000];

	filler[0] = 0;
	take_sample();
	filler[1] = filler[0];
}

TEST(reaches_the_entry_point)
{
	with_large_frame();
	assert_agrees_with_libgcc();
}

TEST(says_how_much_stack_it_needs)
{
	with_large_frame();
	size_t needed = unwind_sample().used_bytes;

	sample.stack.size = needed;
	assert_int_equal(unwind_sample().end, UNWIND_COMPLETE);
	sample.stack.size = needed / 2;
	assert_int_equal(unwind_sample().end, UNWIND_OUT_OF_STACK);
	assert_in_range(unwind_sample().used_bytes, needed / 2 + 1, needed);
	sample.stack.size = 0;
	assert_int_equal(unwind_sample().count, 1);
}

TEST(stops_when_there_is_no_room)
{
	take_sample();
	struct unwind_result result = unwind(space, &sample.registers, &sample.stack, addresses, 2);

	assert_int_equal(result.end, UNWIND_TOO_DEEP);
	assert_int_equal(result.count, 2);
}

static void on_signal(int number __attribute__((unused)))
{
	take_sample();
	KEEP_FRAME();
}

TEST(crosses_a_signal_frame)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	raise(SIGUSR1);
	assert_agrees_with_libgcc();
}

static uint64_t caller_stack_pointer;

SEPARATE static void note_stack_and_sample(void)
{
	caller_stack_pointer = (uint64_t)__builtin_dwarf_cfa();
	take_sample();
	KEEP_FRAME();
}

/* Starts again from the caller of note_stack_and_sample(), knowing as little as of a sleeper. */
static void assert_recovers(const char *function)
{
	struct unwind_result whole = unwind_sample();
	size_t skipped = caller_stack_pointer - sample.stack.address;
	uint64_t caller = addresses[3];

	sample.registers = (struct registers){ 0 };
	registers_set(&sample.registers, REGISTER_PC, addresses[2]);
	registers_set(&sample.registers, REGISTER_SP, caller_stack_pointer);
	sample.stack = (struct stack_copy){ caller_stack_pointer, sample.bytes + skipped,
					    sample.stack.size - skipped };

	struct unwind_result result = unwind_sample();
	assert_int_equal(result.end, UNWIND_COMPLETE);
	assert_int_equal(result.count, whole.count - 2);
	assert_string_equal(function_at(addresses[0]), function);
	assert_int_equal(addresses[1], caller);
}

SEPARATE static void with_varying_frame(size_t size)
{
	volatile char *filler = memset(alloca(size), 0, size);

	note_stack_and_sample();
	filler[0] = 0;
}

TEST(recovers_the_frame_pointer_after_alloca)
{
	volatile size_t size = 3000;

	with_varying_frame(size);
	assert_recovers("with_varying_frame");
}

#if defined(__x86_64__)
/* The planted word is a true return address, as a stale one would be. */
void with_fixed_frame(void (*callee)(void));
__asm__(".text\n.type with_fixed_frame,@function\nwith_fixed_frame: .cfi_startproc\n"
	"push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp,-16\n"
	"mov %rsp,%rbp\n.cfi_def_cfa_register %rbp\n"
	"push %rbx\n.cfi_offset %rbx,-24\nsub $0x208,%rsp\n"
	"lea 1f(%rip),%rax\nmov %rax,16(%rsp)\n"
	"call *%rdi\n1: leave\n.cfi_def_cfa %rsp,8\nret\n"
	".cfi_endproc\n.size with_fixed_frame,.-with_fixed_frame");

TEST(recovers_the_frame_pointer_from_the_prologue)
{
	void (*volatile indirect)(void (*)(void)) = with_fixed_frame;

	indirect(note_stack_and_sample);
	assert_recovers("with_fixed_frame");
}

TEST(follows_frame_pointers_through_generated_code)
{
	/* push %rbp; mov %rsp,%rbp; sub $32,%rsp; call *%rdi; leave; ret */
	static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct error err;

	assert_ptr_not_equal(page, MAP_FAILED);
	((void (*)(void (*)(void)))memcpy(page, code, sizeof(code)))(take_sample);
	assert_int_equal(space_map_current(space, &err), 0);
	assert_int_equal(unwind_sample().end, UNWIND_COMPLETE);
	assert_string_equal(function_at(addresses[1]), "[jit]");
	assert_string_equal(function_at(addresses[2]), __func__);
}
#endif

void _init(void);

TEST(leaves_init_which_has_no_unwind_data)
{
	uint64_t return_address = (uint64_t)take_sample + 4;

	sample.registers = (struct registers){ 0 };
	sample.stack = (struct stack_copy){ 0x7000, &return_address, sizeof(return_address) };
	registers_set(&sample.registers, REGISTER_PC, (uint64_t)_init);
	registers_set(&sample.registers, REGISTER_SP, sample.stack.address);
#if defined(__aarch64__)
	registers_set(&sample.registers, REGISTER_LR, return_address);
#endif
	assert_true(unwind_sample().count >= 2);
	assert_int_equal(addresses[1], return_address - 1);
}

TEST(survives_scrambled_stacks)
{
	size_t failures = 0;
	unsigned seed = 1;

	with_large_frame();
	size_t count = unwind_sample().count;
	uint64_t real[MAX_FRAMES];
	memcpy(real, addresses, sizeof(real));
	for (int round = 0; round < 2000; round++) {
		for (size_t at = 0; at < 2048; at += sizeof(uint64_t)) {
			uint64_t word = rand_r(&seed) % 2 ? real[rand_r(&seed) % count]
							  : sample.stack.address;

			word += rand_r(&seed) % 4096;
			memcpy(sample.bytes + at, &word, sizeof(word));
		}
		struct unwind_result result = unwind_sample();
		assert_in_range(result.count, 1, MAX_FRAMES);
		failures += result.end == UNWIND_FAILED;
	}
	assert_true(failures > 1000);
}

TEST(evaluates_the_expression_of_a_plt)
{
	static const Dwarf_Op plt[] = {
		{ .atom = DW_OP_bregx, .number = REGISTER_SP, .number2 = 8 },
		{ .atom = DW_OP_bregx, .number = REGISTER_PC },
		{ .atom = DW_OP_lit15 },
		{ .atom = DW_OP_and },
		{ .atom = DW_OP_lit11 },
		{ .atom = DW_OP_ge },
		{ .atom = DW_OP_lit3 },
		{ .atom = DW_OP_shl },
		{ .atom = DW_OP_plus },
	};
	struct cursor cursor = { .stack = &(struct stack_copy){ 0 } };
	uint64_t frame;

	registers_set(&cursor.registers, REGISTER_SP, 0x7000);
	assert_false(cursor_evaluate(&cursor, plt, LENGTH(plt), &frame));
	registers_set(&cursor.registers, REGISTER_PC, 0x1026);
	assert_true(cursor_evaluate(&cursor, plt, LENGTH(plt), &frame));
	assert_int_equal(frame, 0x7008);
	registers_set(&cursor.registers, REGISTER_PC, 0x102b);
	assert_true(cursor_evaluate(&cursor, plt, LENGTH(plt), &frame));
	assert_int_equal(frame, 0x7010);
	assert_false(cursor_evaluate(&cursor, plt + 2, LENGTH(plt) - 2, &frame));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reaches_the_entry_point),
		cmocka_unit_test(says_how_much_stack_it_needs),
		cmocka_unit_test(stops_when_there_is_no_room),
		cmocka_unit_test(crosses_a_signal_frame),
		cmocka_unit_test(recovers_the_frame_pointer_after_alloca),
#if defined(__x86_64__)
		cmocka_unit_test(recovers_the_frame_pointer_from_the_prologue),
		cmocka_unit_test(follows_frame_pointers_through_generated_code),
#endif
		cmocka_unit_test(leaves_init_which_has_no_unwind_data),
		cmocka_unit_test(survives_scrambled_stacks),
		cmocka_unit_test(evaluates_the_expression_of_a_plt),
	};
	struct error err;

	unsetenv("DEBUGINFOD_URLS");
	symbols = symbols_new();
	space = space_new(symbols, getpid());
	int failed = space_map_current(space, &err) || cmocka_run_group_tests(tests, NULL, NULL);
	space_free(space);
	symbols_free(symbols);
	return failed;
}
