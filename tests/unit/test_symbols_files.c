/* Files that a target could put in our way. The mappings are made up; the files are real. */
#include "unit.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/located.h"
#include "symbols/object.h"
#include "symbols/unwind.h"

#define BASE UINT64_C(0x100000000)
#define NOBODY 65534

static char folder[] = "/tmp/whystall-test-XXXXXX";
static char *map_path;
static char program[1 << 18];
static size_t program_size;
static struct symbols *symbols;
static struct space *space;
static struct description description;

static int start(void **state __attribute__((unused)))
{
	symbols = symbols_new();
	space = space_new(symbols, getpid());
	return 0;
}

static int finish(void **state __attribute__((unused)))
{
	space_free(space);
	symbols_free(symbols);
	unlink("file");
	unlink(map_path);
	return 0;
}

static void append(const char *path, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	assert_int_equal(write(fd, bytes, size), size);
	close(fd);
}

static void replace_file(const void *bytes, size_t size)
{
	unlink("file");
	append("file", bytes, size);
}

static void map_file(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	space_map(space, &(struct mapping){ BASE, BASE + program_size, 0, status.st_dev,
					    status.st_ino, PROT_EXEC, path });
}

static const char *function_at(uint64_t address)
{
	space_describe(space, address, &description);
	return description.frames[description.count - 1].function;
}

/* Describes and unwinds from addresses all over the program's code. Returns the function's. */
static uint64_t search(uint64_t base, const char *function)
{
	static const uint64_t zeros[8];
	uint64_t addresses[4];
	uint64_t found = 0;

	for (uint64_t address = base; address < base + 0x2000; address += 8) {
		struct registers registers = { 0 };

		registers_set(&registers, REGISTER_PC, address);
		registers_set(&registers, REGISTER_SP, 0);
		unwind(space, &registers, &(struct stack_copy){ 0, zeros, sizeof(zeros) },
		       addresses, LENGTH(addresses));
		if (strcmp(function_at(address), function) == 0 && !found)
			found = address;
	}
	return found;
}

static int count_descriptors(void)
{
	DIR *descriptors = opendir("/proc/self/fd");
	int count = 0;

	while (descriptors && readdir(descriptors))
		count++;
	if (descriptors)
		closedir(descriptors);
	return count;
}

TEST(a_fifo_is_not_opened)
{
	assert_int_equal(mkfifo("file", 0600), 0);
	assert_true(locate_open_path("file") < 0);
	map_file("file");
	assert_string_equal(function_at(BASE + 16), "file+0x10");
}

TEST(a_file_cut_short_after_reading_still_resolves)
{
	int descriptors = count_descriptors();

	replace_file(program, program_size);
	map_file("file");
	function_at(BASE);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(truncate("file", 0), 0);
	function_at(search(BASE, "middle"));
	assert_string_equal(basename(description.frames[0].file), "shapes.c");
}

TEST(a_replacement_does_not_lend_its_names)
{
	replace_file(program, program_size);
	map_file("file");
	replace_file(program, program_size + 1);
	assert_int_equal(search(BASE, "middle"), 0);

	/* Even with the same inode, it is a new module to whoever maps it next. */
	map_file("file");
	assert_int_not_equal(search(BASE, "middle"), 0);
}

TEST(damaged_files_do_no_harm)
{
	static char damaged[sizeof(program)];
	enum {
		ROUNDS = 300
	};
	unsigned seed = 1;
	int resolved = 0;

	for (int round = 0; round < ROUNDS; round++) {
		memcpy(damaged, program, program_size);
		for (int i = 0; i < round; i++)
			damaged[rand_r(&seed) % program_size] = (char)rand_r(&seed);
		replace_file(damaged, program_size + round);
		map_file("file");
		resolved += search(BASE, "middle") != 0;
	}
	assert_in_range(resolved, 1, ROUNDS - 1);
}

TEST(debug_strings_end_with_their_section)
{
	GElf_Shdr strings;

	replace_file(program, program_size);
	int fd = open("file", O_RDWR | O_CLOEXEC);
	struct object *object = object_from_file(fd);
	assert_non_null(object_section(object, ".debug_str", &strings));
	for (size_t i = 0; i < strings.sh_size; i++)
		assert_int_equal(pwrite(fd, "x", 1, strings.sh_offset + i), 1);
	object_free(object);

	map_file("file");
	assert_int_not_equal(search(BASE, "middle"), 0);
}

TEST(descriptors_are_bounded)
{
	int descriptors = count_descriptors();

	/* Each is a file that only /proc/PID/exe leads to. */
	for (int i = 0; i < 1000; i++) {
		char *path = alloc_printf("/gone/%d (deleted)", i);
		struct stat status;

		stat("/proc/self/exe", &status);
		space_map(space, &(struct mapping){ BASE, BASE + 1, 0, status.st_dev, status.st_ino,
						    PROT_EXEC, path });
		free(path);
	}
	assert_in_range(count_descriptors() - descriptors, 1, 256);
	space_exec(space);
	assert_int_equal(count_descriptors(), descriptors);
}

TEST(our_stub_is_read_from_memory_without_root)
{
	int fd = memfd_create("whystall-stub", MFD_CLOEXEC);
	uid_t user = geteuid();
	struct error err;

	assert_int_equal(write(fd, program, program_size), program_size);
	void *stub = mmap(NULL, program_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	close(fd);
	assert_int_equal(seteuid(user ?: NOBODY), 0);
	space_map_current(space, &err);
	uint64_t found = search((uint64_t)stub, "middle");
	assert_int_equal(seteuid(user), 0);
	assert_int_not_equal(found, 0);
	munmap(stub, program_size);
}

static void map_generated_code(void)
{
	space_map(space, &(struct mapping){ 0x1000, 0x9000, .protection = PROT_EXEC, .path = "" });
}

static const char *after_appending(const char *text, uint64_t address)
{
	append(map_path, text, strlen(text));
	usleep(2000);
	return function_at(address);
}

TEST(a_perf_map_is_read_as_it_grows)
{
	static char long_line[200000];

	map_generated_code();
	assert_string_equal(function_at(0x1000), "[jit]");
	assert_string_equal(after_appending("1000 10 first one\r\n2000 10 sec", 0x100f),
			    "first one");
	assert_string_equal(function_at(0x1010), "[jit]");
	assert_string_equal(function_at(0x2000), "[jit]");
	assert_string_equal(after_appending("ond\n", 0x2000), "second");

	memset(long_line, '1', sizeof(long_line) - 1);
	after_appending(long_line, 0);
	assert_string_equal(after_appending("\n\nzz\n3000\n3000 10\n10 ffffffffffffffff wraps\n"
					    "0x1008 0x3000 covers\n",
					    0x3000),
			    "covers");
	assert_string_equal(function_at(0x1000), "first one");
	assert_string_equal(function_at(0x2000), "covers");
}

TEST(a_planted_perf_map_is_ignored)
{
	static const char line[] = "1000 10 secret\n";
	char *target = alloc_printf("%s/file", folder);

	map_generated_code();
	replace_file(line, strlen(line));
	assert_int_equal(symlink(target, map_path), 0);
	assert_string_equal(after_appending("", 0x1000), "[jit]");
	unlink(map_path);
	assert_int_equal(link(target, map_path), 0);
	assert_string_equal(after_appending("", 0x1000), "[jit]");
	unlink(target);
	free(target);
	if (chown(map_path, NOBODY - 1, -1) == 0)
		assert_string_equal(after_appending("", 0x1000), "[jit]");
	assert_int_equal(chown(map_path, geteuid(), -1), 0);
	assert_string_equal(after_appending("", 0x1000), "secret");
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		FRESH(a_fifo_is_not_opened),
		FRESH(a_file_cut_short_after_reading_still_resolves),
		FRESH(a_replacement_does_not_lend_its_names),
		FRESH(damaged_files_do_no_harm),
		FRESH(debug_strings_end_with_their_section),
		FRESH(descriptors_are_bounded),
		FRESH(our_stub_is_read_from_memory_without_root),
		FRESH(a_perf_map_is_read_as_it_grows),
		FRESH(a_planted_perf_map_is_ignored),
	};
	ssize_t size = file_read(program, sizeof(program), "%s/tests/programs/symbols/shapes",
				 getenv("WHYSTALL_BUILD") ?: "build");

	if (size <= 0 || !mkdtemp(folder) || chdir(folder) != 0) {
		perror("cannot set up");
		return 1;
	}
	unsetenv("DEBUGINFOD_URLS");
	program_size = size;
	map_path = alloc_printf("/tmp/perf-%d.map", getpid());
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	rmdir(folder);
	free(map_path);
	return failed;
}
