#include "cli/input.h"

#include <errno.h>

int input_option(struct input *input, int key, const char *value, struct error *err)
{
	struct selection *selection = &input->selection;

	if (key == OPTION_THREAD) {
		*array_push(&selection->threads) = value;
		return 0;
	}

	int rc = key == OPTION_FROM ? cli_seconds("--from", value, &selection->from_s, err)
				    : cli_seconds("--to", value, &selection->to_s, err);
	if (rc == 0 && (key == OPTION_TO || selection->to_s > 0) &&
	    selection->to_s <= selection->from_s)
		return error_set(err, EINVAL, "--to %g must be later than --from %g",
				 selection->to_s, selection->from_s);
	return rc;
}

int input_load(struct input *input, const struct command *command, int argc, char **argv,
	       struct error *err)
{
	if (argc == 0)
		cli_usage_error(command, "name the recording to read");
	if (argc > 1)
		cli_usage_error(command, "%s reads one recording at a time, and '%s' is a second",
				command->name, argv[1]);

	int rc = reader_open(&input->reader, argv[0], err);
	return rc < 0 ? rc : report_build(&input->report, input->reader, &input->selection, err);
}

void input_free(struct input *input)
{
	report_free(&input->report);
	reader_close(input->reader);
	array_free(&input->selection.threads);
}
