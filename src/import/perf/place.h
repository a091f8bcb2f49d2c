/* The columns that say when and where, as perf stat and toplev print them. */
#pragma once

#include "import/importer.h"

struct place {
	uint64_t kind; /* enum place_kind */
	uint64_t id;
};

struct when_where {
	double time_s; /* NAN unless the output has intervals */
	struct place place;
	const char
		*label; /* the place as printed, which may be a part of it, as a die is; or NULL */
	bool has_cpu_count; /* perf follows a place of this kind with its number of CPUs */
};

/* 1.001141351: too many decimals for a count. */
bool parse_interval_time(const char *text, double *time_s);

/* CPU3, S0, S0-D0, S0-D0-C2, S0-C2-T1, C2, N0 or a thread's name-1234. */
bool parse_place(const char *text, struct when_where *where);

/* Takes a time, a place and perf's count of its CPUs, if they are there. Returns the next index. */
size_t take_when_where(struct fields fields, struct when_where *where);

/* Puts the thread's name, if the place is a thread. */
void describe_place(struct import *import, const struct when_where *where);
