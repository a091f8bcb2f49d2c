#include "cli/input.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/hosts.h"
#include "analyze/pci/estimate.h"
#include "base/place.h"
#include "import/import.h"
#include "verdict/phases.h"

#define SLOWEST_BITS_PER_S 1e7
#define FASTEST_BITS_PER_S 1e13

static int take_range(struct selection *selection, int key, const char *value, struct error *err)
{
	int rc = key == OPTION_FROM ? cli_seconds("--from", value, &selection->from_s, err)
				    : cli_seconds("--to", value, &selection->to_s, err);

	if (rc == 0 && (key == OPTION_TO || selection->to_s > 0) &&
	    selection->to_s <= selection->from_s)
		return error_set(err, EINVAL, "--to %g must be later than --from %g",
				 selection->to_s, selection->from_s);
	return rc;
}

static int take_speed(double *bits_per_s, const char *value, struct error *err)
{
	static const char *const endings[] = { "", "b", "bE", "bps", "b/s", "bit", "bit/s" };
	char *unit;
	double number = strtod(value, &unit);

	*bits_per_s = number * (*unit == 'G' || *unit == 'g' ? 1e9 : *unit == 'M' ? 1e6 : 0);
	if (*bits_per_s >= SLOWEST_BITS_PER_S && *bits_per_s <= FASTEST_BITS_PER_S)
		for (size_t i = 0; i < LENGTH(endings); i++)
			if (strcmp(unit + 1, endings[i]) == 0)
				return 0;
	return error_set(
		err, EINVAL,
		"--speed takes a link's speed with its unit, such as 100G or 2500M, not '%s'",
		value);
}

static int take_interval(double *interval_s, const char *value, struct error *err)
{
	int rc = cli_seconds("--interval", value, interval_s, err);

	return rc < 0 || *interval_s > 0 ? rc
					 : error_set(err, EINVAL, "--interval must be more than 0");
}

static int take_frame_size(unsigned *bytes, const char *value, struct error *err)
{
	long number = 0;
	int rc = cli_integer("--size", value, ETHERNET_LEAST_FRAME_BYTES,
			     ESTIMATE_LARGEST_FRAME_BYTES, &number, err);

	*bytes = number;
	return rc;
}

static int take_offered(double *pps, const char *value, struct error *err)
{
	char *unit;
	double number = strtod(value, &unit);
	double factor = *unit == 'M' || *unit == 'm' ? 1e6 : *unit == 'k' || *unit == 'K' ? 1e3 : 1;
	const char *rest = unit + (factor > 1);

	*pps = number * factor;
	if (*unit && *pps >= 1 && isfinite(*pps) && (!*rest || strcasecmp(rest, "pps") == 0))
		return 0;
	return error_set(err, EINVAL,
			 "--offered takes a rate with its unit, such as 148Mpps, not '%s'", value);
}

int input_option(struct input *input, int key, const char *value, struct error *err)
{
	switch (key) {
	case OPTION_THREAD:
		*array_push(&input->selection.threads) = value;
		return 0;
	case OPTION_HOST:
		input->selection.host = value;
		return 0;
	case OPTION_SUMMED:
		input->selection.summing = SUM_IF_CROWDED;
		return 0;
	case OPTION_METRICS:
		*array_push(&input->selection.metric_paths) = value;
		return 0;
	case OPTION_CPU:
		input->import.cpu_id = value;
		return 0;
	case OPTION_LINK:
		input->import.link = value;
		return 0;
	case OPTION_DRIVER:
		input->import.driver = value;
		return 0;
	case OPTION_FRAME_SIZE:
		return take_frame_size(&input->import.frame_bytes, value, err);
	case OPTION_NIC_SCHEME:
		input->import.nic_model = value;
		return nic_scheme_parse(&(const struct nic_scheme *){ NULL }, value, err);
	case OPTION_OFFERED:
		return take_offered(&input->import.offered_pps, value, err);
	case OPTION_SPEED:
		return take_speed(&input->import.speed_bits_per_s, value, err);
	case OPTION_INTERVAL:
		return take_interval(&input->import.interval_s, value, err);
	default:
		return take_range(&input->selection, key, value, err);
	}
}

static bool describes_another_machine(const struct import_options *options)
{
	return options->cpu_id || options->link || options->driver ||
	       options->speed_bits_per_s > 0 || options->interval_s > 0;
}

static bool describes_a_table(const struct import_options *options)
{
	return options->nic_model || options->frame_bytes || options->offered_pps > 0;
}

struct report_origin input_origin(const struct input *input)
{
	return (struct report_origin){ input->readers, input->recording && input->imported ? 2 : 1,
				       &input->selection };
}

static int open_inputs(struct input *input, const struct command *command, int argc, char **argv,
		       struct error *err)
{
	const char *recording = NULL;
	int files = 0;

	for (int i = 0; i < argc; i++) {
		if (!reader_recognises(argv[i]))
			argv[files++] = argv[i];
		else if (recording)
			cli_usage_error(command,
					"%s reads one recording at a time, and '%s' is a second",
					command->name, argv[i]);
		else
			recording = argv[i];
	}
	argv[files] = NULL;
	if (!files && describes_another_machine(&input->import))
		cli_usage_error(command, "--cpu, --link, --speed, --driver and --interval are for "
					 "other tools' files: a recording holds its own");

	int rc = recording ? reader_open(&input->recording, recording, err) : 0;
	if (rc == 0 && recording)
		rc = host_choose(&input->recording, input->selection.host, err);
	if (rc == 0 && files)
		rc = import_files(&input->imported, argv, &input->import, input->recording, err);
	return rc;
}

/* A gigabyte takes minutes, which should not pass for a hang. */
static void offer_summing(const struct input *input)
{
	const struct selection *selection = &input->selection;

	if (input->recording && selection->summing == SUM_NEVER && !selection->with_buckets &&
	    !(selection->to_s > 0) && isatty(STDERR_FILENO) &&
	    reader_is_crowded(input->recording, reader_extent(input->recording)))
		cli_say("reading every event of a long recording; --summed is far quicker");
}

int input_load(struct input *input, const struct command *command, int argc, char **argv,
	       struct error *err)
{
	if (argc == 0)
		cli_usage_error(command, "name the recording to read");

	int rc = open_inputs(input, command, argc, argv, err);
	if (rc == -EACCES && !*err->remedy)
		error_remedy(err,
			     "a recording is private to whoever made it: use sudo, or chown it");
	if (rc < 0)
		return rc;

	offer_summing(input);
	input->readers[0] = input->recording ?: input->imported;
	input->readers[1] = input->imported;
	rc = report_build_from(&input->report, input->readers, input_origin(input).count,
			       &input->selection, err);
	if (rc == 0 && !input->report.scaling && describes_a_table(&input->import))
		cli_usage_error(command, "--size, --nic-model and --offered are for a CSV of "
					 "cores against rate");
	return rc;
}

void input_judge(const struct input *input, struct verdict *verdict)
{
	struct report_origin origin = input_origin(input);

	verdict_reach_by_phase(verdict, &input->report, &origin);
}

void input_offer(int key)
{
	for (size_t i = 0; key == OPTION_NIC_SCHEME && i < SCHEME_COUNT; i++)
		cli_offer(nic_schemes[i].name, NULL);
}

void input_free(struct input *input)
{
	report_free(&input->report);
	reader_close(input->recording);
	reader_close(input->imported);
	array_free(&input->selection.threads);
	array_free(&input->selection.metric_paths);
}

static int refuse_export(const char *path, const char *what, const char *option, struct error *err)
{
	error_set(err, EEXIST, "%s is %s, and exporting would destroy it", path, what);
	error_remedy(err, "give %s another name", option);
	return -EEXIST;
}

int input_open_export(const char *path, const char *option, FILE **out, struct error *err)
{
	struct reader *recording = NULL;
	struct stat status;
	/* Merely opening a device, or a FIFO that is being read, can act. */
	bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
	int rc = is_file ? reader_open(&recording, path, err) : -ENOENT;

	reader_close(recording);
	/* ENOTSUP is one in a newer format. */
	bool is_recording = rc == 0 || rc == -ENOTSUP || (is_file && document_is_perf_data(path));
	if (is_recording)
		return refuse_export(path, "a recording", option, err);

	int fd = place_overwrite(path, err);
	if (fd < 0)
		return fd;
	*out = alloc_check(fdopen(fd, "w"));
	return 0;
}

static bool is_same_file(const char *input, const struct stat *file)
{
	struct stat status;
	int rc = strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(input, &status);

	return rc == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

int input_spare(char *const *inputs, const char *path, const char *option, struct error *err)
{
	struct stat file;

	if (!path || strcmp(path, "-") == 0 || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return 0;
	for (; *inputs; inputs++)
		if (is_same_file(*inputs, &file))
			return refuse_export(path,
					     reader_recognises(path) ? "a recording" : "an input",
					     option, err);
	return 0;
}
