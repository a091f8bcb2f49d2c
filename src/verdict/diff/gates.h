/* What --fail-on asks for: limits on how much worse things may get. */
#pragma once

#include "verdict/diff/conclusion.h"

/* The worst of several is the largest. */
enum gate_result {
	GATE_PASSED,
	GATE_UNDECIDED,
	GATE_FAILED,
};

struct gate {
	const char *text;		 /* as the user gave it */
	const struct measure_type *type; /* NULL for any regression */
	size_t subject_length;		 /* at the start of the text; 0 for every subject */
	double limit; /* in the unit of the change; NAN for the least that counts */
	enum gate_result result;
	const char *why;
};

typedef ARRAY(struct gate) gate_list;

/* "regression" or "[SUBJECT:]FIGURE", and then perhaps "=LIMIT". The text must outlive the gate. */
int gate_parse(struct gate *gate, const char *text, struct error *err);

/* Fills in each result, and returns the worst. */
enum gate_result gates_judge(gate_list *gates, struct conclusion *conclusion);

const char *gate_result_name(enum gate_result result);
