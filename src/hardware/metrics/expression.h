/*
 * Formulas in the grammar of perf's MetricExpr, with >= and <= besides.
 *
 * NAN stands for unknown and spreads through arithmetic, but not through a condition that is
 * decided without it. That one rule also chooses a formula's events: evaluate each condition with
 * every count unknown, and if it is decided all the same, the other branch needs no counters.
 */
#pragma once

#include "hardware/catalog.h"

#define EXPRESSION_MAX_BYTES (255 * 1024) /* so that a recording can hold it */
#define EXPRESSION_MAX_DEPTH 400

enum operation {
	OP_NUMBER,
	OP_FACT,
	OP_EVENT,
	OP_HAS_EVENT,
	OP_SOURCE_COUNT,
	OP_REFERENCE,
	OP_IF, /* its operands are in the order written: then, condition, else */
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_MIN,
	OP_MAX,
	OP_RATIO,
};

enum fact {
	FACT_SMT_ON,
	FACT_CORE_WIDE,
	FACT_CPUS,
	FACT_CORES,
	FACT_SOCKETS,
	FACT_TSC_HZ,
	FACT_DURATION,
};

struct expression {
	enum operation operation;
	unsigned depth;
	union {
		double number;
		enum fact fact;
		const char *name;
		const struct expression *const *reference;
		const struct expression *operands[3];
	};
};

struct expression_scope {
	struct arena *arena;
	double slots; /* the value of #slots */
	/* Says what a name means, by changing a leaf that has it. May be NULL. */
	void (*bind)(void *context, struct expression *leaf);
	void *context;
};

/* The result lives in the scope's arena. NULL after an error. */
const struct expression *expression_parse(const char *text, const struct expression_scope *scope,
					  struct error *err);

double expression_value(const struct expression *expression, const struct metric_inputs *inputs);

void expression_events(const struct expression *expression, const struct metric_inputs *inputs,
		       event_names *events);

/* The bytes of the name, or else of the number, that the text starts with; 0 if there is none. */
size_t expression_name_length(const char *text);
size_t expression_number_length(const char *text);

/* A copy of a name without its backslashes. Free it. */
char *expression_unescape(const char *name, size_t length);
