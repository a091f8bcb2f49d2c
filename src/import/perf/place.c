#include "import/perf/place.h"

#include <ctype.h>
#include <math.h>

#define LEAST_TIME_DECIMALS 5

bool parse_interval_time(const char *text, double *time_s)
{
	const char *mark = text + strspn(text, DIGITS);

	return (*mark == '.' || *mark == ',') && strspn(mark + 1, DIGITS) >= LEAST_TIME_DECIMALS &&
	       number_real(text, *mark, time_s);
}

/* Moves past a label and its number, and the hyphen that follows. */
static bool take_part(const char **text, const char *label, uint64_t *number)
{
	char *end;

	if (strncmp(*text, label, strlen(label)) != 0 || !isdigit((*text)[strlen(label)]))
		return false;
	*number = strtoull(*text + strlen(label), &end, 10);
	*text = end + (*end == '-');
	return true;
}

static bool parse_hardware(const char *text, struct when_where *where)
{
	uint64_t socket = 0, core, number;
	struct place place = { PLACE_ALL, 0 };
	const char *label = text;

	if (take_part(&text, "CPU", &number)) {
		where->place = (struct place){ PLACE_CPU, number };
		return !*text;
	}
	if (take_part(&text, "S", &socket))
		place = (struct place){ PLACE_SOCKET, socket };
	else if (!take_part(&text, "N", &number) && *text != 'C')
		return false;
	/* Dies, clusters and caches are added up into their socket. */
	while (take_part(&text, "D", &number) || take_part(&text, "CLS", &number) ||
	       take_part(&text, "L", &number) || take_part(&text, "ID", &number))
		;
	if (take_part(&text, "C", &core))
		place = (struct place){ PLACE_CORE, socket * PLACE_CORES_PER_SOCKET + core };
	take_part(&text, "T", &number);
	if (*text)
		return false;
	where->place = place;
	where->label = label;
	where->has_cpu_count = true;
	return true;
}

bool parse_place(const char *text, struct when_where *where)
{
	const char *hyphen = strrchr(text, '-');

	if (parse_hardware(text, where))
		return true;
	if (!hyphen || !text[strspn(text, DIGITS "-.,:")] || hyphen == text || !hyphen[1] ||
	    hyphen[1 + strspn(hyphen + 1, DIGITS)])
		return false;
	where->place = (struct place){ PLACE_THREAD, strtoull(hyphen + 1, NULL, 10) };
	where->label = text;
	return true;
}

size_t take_when_where(struct fields fields, struct when_where *where)
{
	size_t index = 0;

	*where = (struct when_where){ .time_s = NAN };
	index += parse_interval_time(field_at(fields, 0), &where->time_s) ||
		 strcmp(field_at(fields, 0), "summary") == 0; /* from --summary, with -x */
	index += parse_place(field_at(fields, index), where);
	return index + where->has_cpu_count;
}

void describe_place(struct import *import, const struct when_where *where)
{
	if (where->place.kind != PLACE_THREAD)
		return;

	char *name = alloc_string(where->label);
	*strrchr(name, '-') = '\0';
	writer_put(import->writer,
		   &(struct record){ .type = RECORD_THREAD,
				     .time_ns = import->origin_ns,
				     .thread = { .tid = where->place.id, .name = name } });
	free(name);
}
