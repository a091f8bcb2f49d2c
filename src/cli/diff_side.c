#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/diff.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int add_folder(struct diff_input *side, const char *folder, struct error *err)
{
	size_t had = side->paths.count;
	struct dirent **entries;
	struct stat status;
	int count = scandir(folder, &entries, is_visible, versionsort);

	if (count < 0)
		return error_errno(err, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		char *path = arena_printf(&side->memory, "%s/%s", folder, entries[i]->d_name);

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
			*array_push(&side->paths) = path;
		free(entries[i]);
	}
	free(entries);
	return side->paths.count > had
		       ? 0
		       : error_set(err, ENOENT, "the folder %s has no files", folder);
}

static int take_range(struct diff_input *side, const char *word, char *range, struct error *err)
{
	struct selection *selection = &side->input.selection;
	const char *from = strsep(&range, "-"), *to = range;

	if (side->has_range) {
		error_set(err, EINVAL, "%s gives a second range for one side", word);
	} else if (!to || (*from && cli_seconds("", from, &selection->from_s, err) < 0) ||
		   (*to && (cli_seconds("", to, &selection->to_s, err) < 0 ||
			    selection->to_s <= selection->from_s))) {
		error_set(err, EINVAL, "%s does not end in a range of seconds", word);
	} else {
		side->has_range = true;
		return 0;
	}
	error_remedy(err, "give each side one, such as run.why@2-4.5, run.why@-2 or run.why@6-");
	return -EINVAL;
}

static int add_word(struct diff_input *side, const char *word, struct error *err)
{
	char *path = arena_string(&side->memory, word), *at = strrchr(path, '@');
	struct stat status;

	if (at && access(word, F_OK) < 0) {
		*at = '\0';
		if (access(path, F_OK) < 0)
			return error_errno(err, "cannot open %s", path);

		int rc = take_range(side, word, at + 1, err);
		if (rc < 0)
			return rc;
	}
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) && !document_is_folder(path))
		return add_folder(side, path, err);
	*array_push(&side->paths) = path;
	return 0;
}

int diff_input_find(struct diff_input *side, char **words, int count, struct error *err)
{
	const char *names = words[0];
	int rc = 0;

	for (int i = 0; i < count && rc == 0; i++) {
		names = i ? arena_printf(&side->memory, "%s %s", names, words[i]) : names;
		rc = add_word(side, words[i], err);
	}
	side->name = text_valid(names);
	array_each(path, &side->paths)
		side->has_import |= !reader_recognises(*path);
	*array_push(&side->paths) = NULL;
	return rc;
}

/* Narrows the selection to the whole ticks in which a DPDK program polled, if that is less. */
static bool narrow_to_polling(struct input *input)
{
	const struct report *report = &input->report;
	const struct run *run = &report->run;
	struct period polling = report->dpdk.polling;
	double tick_s = seconds(run->tick_ns);
	double from_s = timeline_seconds(&report->timeline, polling.from_ns);
	double to_s = timeline_seconds(&report->timeline, polling.to_ns);

	if (!run_is_whole(run) || !tick_s || to_s - from_s < (NOISE_LEAST_SLICES + 1) * tick_s)
		return false;
	if (from_s >= tick_s / 2)
		input->selection.from_s = ceil(from_s / tick_s) * tick_s;
	if (seconds(run->recorded_ns) - to_s >= tick_s)
		input->selection.to_s = floor(to_s / tick_s) * tick_s;
	return input->selection.from_s || input->selection.to_s;
}

int diff_input_load(struct diff_input *side, const struct input *shared, struct diff_side *out,
		    struct error *err)
{
	struct input *input = &side->input;

	if (!side->has_range) {
		input->selection.from_s = shared->selection.from_s;
		input->selection.to_s = shared->selection.to_s;
	}
	input->selection.host = shared->selection.host;
	input->selection.summing = shared->selection.summing;
	array_each(thread, &shared->selection.threads)
		*array_push(&input->selection.threads) = *thread;
	array_each(path, &shared->selection.metric_paths)
		*array_push(&input->selection.metric_paths) = *path;

	int rc = input_load(input, &diff_command, (int)side->paths.count - 1, side->paths.items,
			    err);
	if (rc == -ERANGE && side->has_range) {
		error_set(err, ERANGE, "%s starts past the end of the recording", side->name);
		error_remedy(err, "it lasts %.2f s", seconds(input->report.run.recorded_ns));
	}
	if (rc < 0)
		return rc;
	*out = (struct diff_side){
		.name = side->name,
		.report = &input->report,
		.readers = { input->recording ?: input->imported, input->imported },
		.reader_count = input->recording && input->imported ? 2 : 1,
		.selection = &input->selection,
	};
	if (side->has_range || !narrow_to_polling(input))
		return 0;
	report_free(&input->report);
	return report_build_from(&input->report, out->readers, out->reader_count, &input->selection,
				 err);
}

void diff_input_free(struct diff_input *side)
{
	input_free(&side->input);
	array_free(&side->paths);
	free(side->name);
	arena_free(&side->memory);
}
