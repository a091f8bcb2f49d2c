/* replay SEEDS SPECIMEN: runs every target on its seeds and past findings, without libFuzzer. */
#include <glob.h>
#include <sys/stat.h>

#include "../unit/unit.h"
#include "analyze/report.h"
#include "fuzz.h"
#include "import/importers.h"
#include "symbols/locate.h"

static const char *seeds, *specimen;
static bool was_reported;

typeof(report_build) __real_report_build;

int __wrap_report_build(struct report *report, struct reader *reader,
			const struct selection *selection, struct error *err)
{
	int rc = __real_report_build(report, reader, selection, err);

	was_reported |= rc == 0;
	return rc;
}

/* A seed that is turned away leaves all that lies behind the parser unfuzzed. */
static bool must_be_reported(const struct target *target, const char *path)
{
	return (target->importer || target->run == fuzz_recording) && !strstr(path, "/found-");
}

static void replay(const struct target *target, const char *path)
{
	struct stat status;
	FILE *file = fopen(path, "re");

	assert_non_null(file);
	assert_int_equal(stat(path, &status), 0);

	uint8_t *bytes = alloc_zeroed(status.st_size, 1);
	assert_int_equal(fread(bytes, 1, status.st_size, file), status.st_size);
	fclose(file);
	/* A sanitizer's report does not name it. */
	fprintf(stderr, "%s\n", path);
	was_reported = false;
	target_run(target, (struct input){ bytes, status.st_size });
	free(bytes);
	assert_true(was_reported || !must_be_reported(target, path));
}

TEST(every_target_bears_its_seeds)
{
	for (const struct target *target = targets; target->name; target++) {
		char *pattern = alloc_printf("%s/%s/*", seeds, target->name);
		glob_t found;

		assert_int_equal(glob(pattern, 0, NULL, &found), 0);
		for (size_t i = 0; i < found.gl_pathc; i++)
			replay(target, found.gl_pathv[i]);
		if (target->run == fuzz_unwind)
			replay(target, specimen);
		globfree(&found);
		free(pattern);
	}
}

TEST(every_importer_has_a_target)
{
	for (const struct importer *const *importer = importers; *importer; importer++) {
		const struct target *target = targets;

		while (target->name && target->importer != *importer)
			target++;
		assert_non_null(target->name);
	}
}

TEST(a_harness_can_open_only_its_own_files)
{
	struct located file;

	files_confine();
	file_make("own", (struct input){ (const uint8_t *)"", 0 });

	bool finds_own = locate_path(&file, 0, "/anywhere/own");
	bool finds_other = locate_path(&file, 0, "%s", specimen) || fopen(specimen, "re");

	files_release();
	assert_true(finds_own);
	assert_false(finds_other);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_target_bears_its_seeds),
		cmocka_unit_test(every_importer_has_a_target),
		cmocka_unit_test(a_harness_can_open_only_its_own_files),
	};

	if (argc != 3)
		return EXIT_FAILURE;
	seeds = argv[1];
	specimen = argv[2];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
