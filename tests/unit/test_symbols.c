/* Ranges, names, address spaces, images and the kernel, on the test's own process. */
#include "unit.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "symbols/demangle.h"
#include "symbols/image.h"
#include "symbols/kernel.h"
#include "symbols/query.h"
#include "symbols/ranges.h"
#include "symbols/space.h"

#define NOBODY 65534

static struct symbols *symbols;
static struct description description;
static struct error err;

static const char *function_at(struct space *space, const void *address)
{
	space_describe(space, (uint64_t)address, &description);
	return description.frames[description.count - 1].function;
}

static struct space *own_space(void)
{
	struct space *space = space_new(symbols, getpid());

	assert_int_equal(space_map_current(space, &err), 0);
	return space;
}

static void *from_library(const char *library, const char *name)
{
	return dlsym(dlopen(library, RTLD_NOW | RTLD_NOLOAD), name);
}

TEST(ranges_match_a_simple_model)
{
	uint64_t model[200] = { 0 };
	struct ranges ranges = { 0 };
	unsigned seed = 1;

	for (uint64_t round = 1; round < 500; round++) {
		uint64_t start = rand_r(&seed) % 160;
		uint64_t end = start + rand_r(&seed) % 40;

		ranges_add(&ranges, (struct range){ .start = start, .end = end, .origin = round });
		for (uint64_t at = 0; at < LENGTH(model); at++) {
			const struct range *range = ranges_at(&ranges, at);

			if (start <= at && at < end)
				model[at] = round;
			assert_int_equal(range ? range->origin : 0, model[at]);
		}
	}
	assert_null(ranges_at(&ranges, UINT64_MAX));
	ranges_free(&ranges);
}

TEST(names_are_readable)
{
	static const char *const pairs[][2] = {
		{ "_ZN3net5QueueIiE4pushERKi", "net::Queue<int>::push" },
		{ "_ZN3net4pollEv.cold", "net::poll" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write" },
		{ "_RNvNtCs1234_7mycrate3net4poll", "mycrate::net::poll" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "_Znot", "_Znot" },
		{ "@", "@" },
	};
	struct name name;

	for (size_t i = 0; i < LENGTH(pairs); i++)
		assert_string_equal(demangle(&name, pairs[i][0]), pairs[i][1]);
}

TEST(outer_scopes_may_be_left_out)
{
	static const struct {
		const char *typed, *name;
		bool matches;
	} cases[] = {
		{ "Sema::ActOnCall", "clang::Sema::ActOnCall", true },
		{ "Book::insert", "orders::Book<orders::Id>::insert", true },
		{ "Book::insert", "<orders::Book<T>>::insert", true },
		{ "orders::Book::fmt", "<orders::Book<T> as core::fmt::Display>::fmt", true },
		{ "step", "(anonymous namespace)::step", true },
		{ "ook::insert", "orders::Book::insert", false },
		{ "Id", "orders::find<orders::Id>", false },
		{ "Book", "orders::Book::insert", false },
		{ "a", "<", false },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct code_symbol symbol = { .name = "_R", .suffix = "", .plain = cases[i].name };
		struct query query;

		symbol.suffix = symbol.name + strlen(symbol.name);
		query_parse(&query, cases[i].typed);
		assert_int_equal(query_matches(&query, MATCH_ENDING, NULL, &symbol),
				 cases[i].matches);
	}
}

TEST(a_name_that_expands_without_limit_is_cut)
{
	char symbol[1000] = "_Z1fI1AIiiE";
	struct name name;
	size_t length = strlen(symbol);

	/* Each argument repeats the one before it twice. */
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		length += snprintf(symbol + length, 20, "S0_IS%c_S%c_E", *digit, *digit);
	snprintf(symbol + length, 20, "Evv");
	assert_memory_equal(demangle(&name, symbol), "f<A<int, int>, ", 15);
	assert_int_equal(strlen(name.text), sizeof(name.text) - 1);
}

TEST(the_public_alias_is_preferred)
{
	static const char *const names[] = { "malloc", "free", "read", "nanosleep" };
	struct space *space = own_space();

	for (size_t i = 0; i < LENGTH(names); i++)
		assert_string_equal(function_at(space, from_library("libc.so.6", names[i])),
				    names[i]);
	assert_string_equal(basename(description.module), "libc.so.6");
	assert_int_equal(strlen(description.build_id), 40);
	space_free(space);
}

TEST(a_fork_copies_and_an_exec_forgets)
{
	struct space *parent = own_space();
	struct space *child = space_fork(parent, getpid());
	struct code_key key = space_key(parent, (uint64_t)own_space);

	space_exec(parent);
	assert_string_equal(function_at(parent, own_space), "[unknown]");
	assert_string_equal(function_at(child, own_space), "own_space");
	assert_int_equal(space_key(child, (uint64_t)own_space).owner, key.owner);
	assert_int_not_equal(space_key(parent, (uint64_t)own_space).owner, key.owner);

	/* What is left on either side of a new mapping keeps its offsets. */
	space_map(child, &(struct mapping){ .start = (uint64_t)own_space,
					    .end = (uint64_t)own_space + 1,
					    .protection = PROT_EXEC,
					    .path = "//anon" });
	assert_string_equal(function_at(child, own_space), "[jit]");
	assert_int_equal(space_key(child, (uint64_t)own_space + 1).offset, key.offset + 1);
	space_free(parent);
	space_free(child);
}

TEST(images_give_the_addresses_in_use)
{
	struct maps maps = { 0 };
	struct image *program, *libc;
	struct extent found, data;

	assert_int_equal(maps_read(&maps, getpid(), &err), 0);
	assert_int_equal(image_open_program(&program, getpid(), &maps, &err), 0);
	assert_int_equal(image_open(&libc, getpid(), maps_library(&maps, "libc.so"), &err), 0);

	assert_true(image_symbol(libc, "realpath", &found)); /* which has two versions */
	assert_int_equal(found.address, from_library("libc.so.6", "realpath"));
	assert_false(image_symbol(program, "no such name", &found));

	assert_true(image_segment(program, PROT_WRITE, 0, &data));
	assert_in_range(&description, data.address, data.address + data.size);
	image_close(program);
	image_close(libc);
	maps_free(&maps);
}

static uint64_t kernel_address(const char *wanted)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t address = 0;
	char name[512] = "";

	while (file && strcmp(name, wanted) != 0 &&
	       fscanf(file, "%" SCNx64 " %*c %511[^\n]", &address, name) == 2)
		continue;
	if (file)
		fclose(file);
	return address;
}

TEST(kernel_code_is_named)
{
	uint64_t address = kernel_address("vfs_read");

	if (!address) {
		print_message("this user may not see the kernel's addresses\n");
		skip();
	}
	struct kernel *kernel = kernel_new(symbols);
	kernel_describe(kernel, address + 5, &description);
	assert_string_equal(description.frames[0].function, "vfs_read");
	assert_string_equal(description.module, "[kernel]");
	assert_int_equal(description.offset, 5);
	assert_int_equal(kernel_check(kernel, &err), 0);
	kernel_describe(kernel, UINT64_MAX - 1, &description);
	assert_true(description.nameless);
	kernel_free(kernel);
}

TEST(a_bpf_program_replaces_the_one_before)
{
	const uint64_t address = 0xffffffffc0001000;
	struct kernel *kernel = kernel_new(symbols);

	kernel_announce(kernel, address, 100, "bpf_prog_1_old");
	struct code_key old = kernel_key(kernel, address);
	kernel_announce(kernel, address, 100, "bpf_prog_2_new");
	assert_int_not_equal(kernel_key(kernel, address).owner, old.owner);
	kernel_describe(kernel, address + 99, &description);
	assert_string_equal(description.frames[0].function, "bpf_prog_2_new");
	assert_string_equal(description.module, "[bpf]");
	kernel_free(kernel);
}

TEST(hidden_kernel_addresses_are_reported)
{
	uid_t user = geteuid();

	assert_int_equal(seteuid(user ?: NOBODY), 0);
	bool hidden = !kernel_address("vfs_read");
	struct kernel *kernel = kernel_new(symbols);
	kernel_describe(kernel, 0xffffffff81001000, &description);
	int result = kernel_check(kernel, &err);
	kernel_free(kernel);
	assert_int_equal(seteuid(user), 0);

	if (!hidden) {
		print_message("this kernel shows its addresses to everyone\n");
		skip();
	}
	assert_true(description.nameless);
	assert_true(result < 0);
	assert_non_null(strstr(err.message, "kptr_restrict"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_match_a_simple_model),
		cmocka_unit_test(names_are_readable),
		cmocka_unit_test(outer_scopes_may_be_left_out),
		cmocka_unit_test(a_name_that_expands_without_limit_is_cut),
		cmocka_unit_test(the_public_alias_is_preferred),
		cmocka_unit_test(a_fork_copies_and_an_exec_forgets),
		cmocka_unit_test(images_give_the_addresses_in_use),
		cmocka_unit_test(kernel_code_is_named),
		cmocka_unit_test(a_bpf_program_replaces_the_one_before),
		cmocka_unit_test(hidden_kernel_addresses_are_reported),
	};

	unsetenv("DEBUGINFOD_URLS");
	symbols = symbols_new();
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	symbols_free(symbols);
	return failed;
}
