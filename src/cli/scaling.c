#include "cli/scaling.h"

#include <inttypes.h>

#include "analyze/scaling/scaling.h"
#include "base/text.h"

bool scaling_is_asked(int argc, char **argv)
{
	for (int i = 0; i < argc; i++)
		if (!reader_recognises(argv[i]))
			return false;
	return argc > 1;
}

/* One at a time, so that many recordings need no more memory than one. */
static int add_run(struct input *all, char *path, uint64_t *cores, struct error *err)
{
	struct input one = { .selection = all->selection, .import = all->import };
	int rc = input_load(&one, &report_command, 1, (char *[]){ path, NULL }, err);

	if (rc == 0) {
		struct scaling_run *run = scaling_add(&all->report, &one.report);
		struct verdict verdict;

		input_judge(&one, &verdict);
		run->limit = verdict.decisive->limit;
		run->summary = arena_string(&all->report.strings, verdict.decisive->summary);
		*cores = run->cores;
		verdict_free(&verdict);
	}
	one.selection = (struct selection){ 0 };
	input_free(&one);
	return rc;
}

int scaling_load(struct input *input, int argc, char **argv, struct error *err)
{
	char *names = text_shell_words(argv);
	uint64_t first_cores = 0, cores = 0;
	bool cores_differ = false;

	scaling_begin(&input->report, names);
	free(names);
	for (int i = 0; i < argc; i++) {
		int rc = add_run(input, argv[i], &cores, err);

		if (rc < 0)
			return rc;
		first_cores = first_cores ?: cores;
		cores_differ |= cores != first_cores;
	}
	if (!cores_differ) {
		input_free(input);
		cli_usage_error(&report_command,
				"report reads one recording, or several with different numbers of "
				"cores, and these all use %" PRIu64
				": compare them with 'whystall diff'",
				cores);
	}
	return scaling_end(&input->report, err);
}
