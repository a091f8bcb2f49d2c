#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/help.h"

#define MAX_SECONDS 1e9

static const char *speaker = "";

void cli_speak_for(const char *host)
{
	speaker = host;
}

void cli_say(const char *format, ...)
{
	char line[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);

	char *printable = text_printable(line);
	fprintf(stderr, "whystall: %s%s%s\n", speaker, *speaker ? ": " : "", printable);
	free(printable);
}

void cli_print_error(const struct error *err)
{
	cli_say("%s%s%s", err->message, *err->remedy ? "; " : "", err->remedy);
}

bool cli_can_ask(void)
{
	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool cli_agrees(const char *question)
{
	char answer[16];

	fprintf(stderr, "%s [y/N] ", question);
	fflush(stderr);
	return fgets(answer, sizeof(answer), stdin) &&
	       (strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0);
}

void cli_usage_error(const struct command *command, const char *format, ...)
{
	char problem[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(problem, sizeof(problem), format, args);
	va_end(args);
	cli_say("%s; see 'whystall %s --help'", problem, command->name);
	exit(command->usage_status);
}

const struct command *cli_find_command(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp(name, (*command)->name) != 0)
		command++;
	return *command;
}

const struct cli_option *cli_find_option(const struct command *command, int key)
{
	for (const struct cli_option *option = command->options; option->name; option++)
		if (option->key == key)
			return option;
	return NULL;
}

int cli_next_option(const struct command *command, int argc, char **argv)
{
	char letters[3 * CLI_LONG_ONLY] = "";
	char *end = stpcpy(letters, command->options_come_first ? "+:h" : ":h");
	ARRAY(struct option) names = { 0 };

	*array_push(&names) = (struct option){ "help", no_argument, NULL, 'h' };
	for (const struct cli_option *option = command->options; option->name; option++) {
		*array_push(&names) =
			(struct option){ option->name,
					 option->argument ? required_argument : no_argument, NULL,
					 option->key };
		if (option->key < CLI_LONG_ONLY)
			end += sprintf(end, "%c%s", option->key, option->argument ? ":" : "");
	}
	*array_push(&names) = (struct option){ 0 };

	int key = getopt_long(argc, argv, letters, names.items, NULL);
	array_free(&names);
	return key;
}

static _Noreturn void refuse_option(const struct command *command, const char *given)
{
	struct error err;

	if (optopt && strncmp(given, "--", 2) == 0)
		cli_usage_error(command, "%s takes no value", given);
	help_unknown_option(command, given, optopt, &err);
	cli_usage_error(command, "%s", err.message);
}

int cli_parse(const struct command *command, int argc, char **argv, option_handler *handle,
	      void *context)
{
	struct error err;

	for (int key, before = 1; (key = cli_next_option(command, argc, argv)) != -1;
	     before = optind) {
		/* Amid the letters of one word, getopt has not passed it yet. */
		bool has_passed = optind > before && *argv[optind - 1] == '-';

		if (key == 'h') {
			help_command(command);
			exit(EXIT_SUCCESS);
		}
		if (key == ':')
			cli_usage_error(command, "%s needs a value", argv[optind - 1]);
		if (key == '?')
			refuse_option(command, argv[optind - has_passed]);
		if (handle(context, key, optarg, &err) < 0) {
			cli_print_error(&err);
			exit(command->usage_status);
		}
	}
	return optind;
}

int cli_seconds(const char *option, const char *value, double *seconds, struct error *err)
{
	char *end;

	*seconds = strtod(value, &end);
	if (end != value && (!*end || strcmp(end, "s") == 0) && *seconds >= 0 &&
	    *seconds <= MAX_SECONDS)
		return 0;
	return error_set(err, EINVAL, "%s takes a number of seconds, such as 5 or 0.5, not '%s'",
			 option, value);
}

int cli_duration(const char *value, double *seconds, struct error *err)
{
	int rc = cli_seconds("-d", value, seconds, err);

	if (rc < 0 || *seconds * NS_PER_S >= 1)
		return rc;
	return error_set(err, EINVAL,
			 "-d must be more than 0; leave it out to go on until the end");
}

int cli_time(const char *option, const char *value, uint64_t most_ns, uint64_t *ns,
	     struct error *err)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = { { "ns", 1 }, { "us", NS_PER_US }, { "ms", NS_PER_MS }, { "s", NS_PER_S } };
	char *unit;
	double number = strtod(value, &unit);

	for (size_t i = 0; i < LENGTH(units); i++) {
		double given_ns = number * (double)units[i].ns;

		if (strcmp(unit, units[i].name) == 0 && given_ns >= 1 &&
		    given_ns <= (double)most_ns) {
			*ns = llround(given_ns);
			return 0;
		}
	}
	return error_set(err, EINVAL,
			 "%s takes a time from 1ns to %gs with its unit, such as 2us, not '%s'",
			 option, seconds(most_ns), value);
}

int cli_integer(const char *option, const char *value, long least, long most, long *number,
		struct error *err)
{
	char *end;

	*number = strtol(value, &end, 10);
	if (end != value && !*end && *number >= least && *number <= most)
		return 0;
	return error_set(err, EINVAL, "%s takes a whole number from %ld to %ld, not '%s'", option,
			 least, most, value);
}

int cli_pid(const char *value, pid_t *pid, struct error *err)
{
	long number;
	int rc = cli_integer("-p", value, 1, INT_MAX, &number, err);

	*pid = rc < 0 ? 0 : (pid_t)number;
	if (rc < 0 && isalpha((unsigned char)*value))
		error_remedy(err, "for a program's name, give -p \"$(pidof %s)\"", value);
	if (!*value)
		error_remedy(err, "if that came from pidof or pgrep, the program is not running");
	return rc;
}

const char *cli_file_name(const char *option, const char *value)
{
	if (strcmp(value, "-") != 0)
		return value;
	cli_say("%s cannot write to standard output here, so it names the file ./-", option);
	return "./-";
}

int cli_finish_output(FILE *out, const char *name, struct error *err)
{
	bool failed = ferror(out);

	return fclose(out) != 0 || failed ? error_errno(err, "cannot write %s", name) : 0;
}
