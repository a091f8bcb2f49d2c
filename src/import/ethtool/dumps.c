/*
 * A dump is a run of "name: number" lines. It starts at its header or its prompt, or, with neither,
 * where the run's first name comes round again. Other tools print such lines too, so a run with no
 * header counts only if some driver has one of its names.
 */
#include <errno.h>
#include <time.h>

#include "import/ethtool/paste.h"
#include "recording/schema.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

struct parser {
	struct paste *paste;
	struct document *document;
	struct fields interfaces; /* that the last command named */
	size_t dumps_of_command;
	struct snapshot *open, *last;
	bool is_certain; /* the open run is a dump */
	double date_s;
};

/* Returns the length of the name in "  name: ...", or 0. bnxt's start with their ring: "[0]: ". */
static size_t split(const char **text)
{
	const char *name = *text += strspn(*text, " \t"), *end = name;

	if (*end == '[') {
		end += 1 + strspn(end + 1, "0123456789");
		if (strncmp(end, "]: ", 3) != 0)
			return 0;
		end += 3;
	}
	end += strspn(end, NAME_CHARACTERS);
	return *end == ':' ? end - name : 0;
}

static bool is_known(const char *name)
{
	const struct nic_driver *driver;

	for (size_t i = 0; (driver = nic_driver_at(i)); i++)
		if (!driver->dpdk && nic_counter_find(driver, name, NULL))
			return true;
	return nic_driver_marked_by(name, false);
}

static bool is_header(const struct line *line)
{
	return !line->command && strstr(line->text, DUMP_HEADER);
}

static bool is_of_a_dump(struct document *document, const struct line *line)
{
	const char *text = line->text;
	size_t length = split(&text);

	return is_header(line) ||
	       (length && is_known(arena_printf(&document->memory, "%.*s", (int)length, text)));
}

bool dumps_recognise(struct document *document)
{
	return document_any(document, is_of_a_dump);
}

/* What `date` prints, with or without -Ins, -R or +%s.%N; 0 for anything else. */
static double date_in(const char *text)
{
	static const char *const formats[] = {
		"%a %b %d %I:%M:%S %p",
		"%a %b %d %T",
		"%a %d %b %Y %I:%M:%S %p",
		"%a %d %b %Y %T",
		"%a %d %b %T",
		"%a, %d %b %Y %T",
		"%FT%T",
		"%F %T",
	};

	if (strspn(text, "0123456789") == EPOCH_DIGITS) {
		double epoch_s;

		return number_printed(text, &epoch_s) ? epoch_s : 0;
	}
	for (size_t i = 0; i < LENGTH(formats); i++) {
		struct tm date = { .tm_year = 100 }; /* only differences matter */
		const char *end = strptime(text, formats[i], &date);

		if (end)
			return (double)timegm(&date) + fraction_at(end);
	}
	return 0;
}

static void end_dump(struct parser *parser)
{
	struct snapshot *dump = parser->open;

	if (dump && parser->is_certain && table_count(&dump->readings)) {
		const char *name = paste_interface(parser->interfaces, parser->dumps_of_command++);

		*array_push(&paste_nic(parser->paste, name)->dumps) = dump;
		parser->last = dump;
	}
	parser->open = NULL;
}

static void start_dump(struct parser *parser, const struct line *line, bool is_certain)
{
	end_dump(parser);
	parser->open = paste_snapshot(parser->paste, parser->document, line);
	parser->open->date_before_s = parser->date_s;
	parser->is_certain = is_certain;
}

static void take_date(struct parser *parser, double date_s)
{
	end_dump(parser);
	parser->date_s = date_s;
	if (parser->last && !parser->last->date_after_s)
		parser->last->date_after_s = date_s;
}

static int take_counter(struct parser *parser, const struct line *line, const char *name,
			const char *number, struct error *err)
{
	double value;

	if (!number_whole(number, &value) || value < 0 || value >= 0x1p64) {
		if (!is_known(name))
			return 0;
		if (line->may_be_cut) {
			document_doubt(parser->document, line, MAY_BE_CUT);
			return 0;
		}
		document_error(parser->document, line, err, "%s should have a count, not '%s'",
			       name, number);
		error_remedy(err, "paste `ethtool -S` as it printed, a counter a line");
		return -EINVAL;
	}

	const struct reading *earlier = parser->open ? snapshot_find(parser->open, name) : NULL;
	if (!parser->open || (earlier && earlier == table_first(&parser->open->readings)))
		start_dump(parser, line, false);
	else if (earlier)
		return 0;
	parser->is_certain = parser->is_certain || is_known(name);
	if (parser->is_certain && table_count(&parser->open->readings) >= COUNTS_MAX)
		return paste_refuse_counters(parser->document, line, err);
	snapshot_add(parser->open, (struct reading){ name, (uint64_t)value, line });
	return 0;
}

static int take_line(struct parser *parser, const struct line *line, struct error *err)
{
	const char *text = line->text;
	size_t length = split(&text);
	double date_s = date_in(text);

	if (line->command) {
		end_dump(parser);
		parser->interfaces =
			paste_interfaces_in(parser->paste, line->command, "-S", "--statistics");
		parser->dumps_of_command = 0;
	} else if (is_header(line)) {
		start_dump(parser, line, true);
	} else if (date_s > 0) {
		take_date(parser, date_s);
	} else if (length) {
		const char *number = text + length + 1;

		return take_counter(parser, line,
				    arena_printf(&parser->paste->memory, "%.*s", (int)length, text),
				    number + strspn(number, " \t"), err);
	}
	return 0;
}

int dumps_read(struct paste *paste, struct document *document, struct error *err)
{
	struct parser parser = { .paste = paste, .document = document };

	array_each(line, &document->lines) {
		int rc = take_line(&parser, line, err);

		if (rc < 0)
			return rc;
	}
	end_dump(&parser);
	return 0;
}
