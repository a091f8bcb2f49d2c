#include <math.h>

#include "hardware/metrics/expression.h"

#define CHA_PREFIX "unc_cha_"

static double fact_value(enum fact fact, const struct metric_facts *facts)
{
	const double values[] = {
		[FACT_SMT_ON] = facts->smt_on,	     [FACT_CORE_WIDE] = facts->core_wide,
		[FACT_CPUS] = facts->cpus,	     [FACT_CORES] = facts->cores,
		[FACT_SOCKETS] = facts->sockets,     [FACT_TSC_HZ] = facts->tsc_hz,
		[FACT_DURATION] = facts->duration_s,
	};

	return values[fact];
}

/* How many units of a socket add up to the event's count. Only the CHAs' number is known. */
static double source_count(const char *event, const struct metric_facts *facts)
{
	return strncmp(event, CHA_PREFIX, strlen(CHA_PREFIX)) == 0 ? facts->chas_per_socket : NAN;
}

static bool is_true(double value)
{
	return value != 0 && !isnan(value);
}

static double combine(enum operation operation, double a, double b)
{
	if (operation == OP_OR && (is_true(a) || is_true(b)))
		return 1;
	if (operation == OP_AND && (a == 0 || b == 0))
		return 0;
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case OP_OR:
		return 0;
	case OP_AND:
		return 1;
	case OP_XOR:
		return is_true(a) != is_true(b);
	case OP_LESS:
		return a < b;
	case OP_GREATER:
		return a > b;
	case OP_AT_MOST:
		return a <= b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b == 0 ? NAN : a / b;
	case OP_RATIO:
		return b == 0 ? 0 : a / b;
	case OP_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case OP_MIN:
		return fmin(a, b);
	case OP_MAX:
		return fmax(a, b);
	default:
		return NAN;
	}
}

/* The branch that the condition chooses, or NULL if it is undecided. */
static const struct expression *branch(const struct expression *choice,
				       const struct metric_inputs *inputs)
{
	double condition = expression_value(choice->operands[1], inputs);

	return isnan(condition) ? NULL : choice->operands[condition != 0 ? 0 : 2];
}

double expression_value(const struct expression *expression, const struct metric_inputs *inputs)
{
	const struct expression *chosen;

	switch (expression->operation) {
	case OP_NUMBER:
		return expression->number;
	case OP_FACT:
		return fact_value(expression->fact, &inputs->facts);
	case OP_EVENT:
		return inputs->count ? inputs->count(inputs->context, expression->name) : NAN;
	case OP_HAS_EVENT:
		return !inputs->has_event || inputs->has_event(inputs->context, expression->name);
	case OP_SOURCE_COUNT:
		return source_count(expression->name, &inputs->facts);
	case OP_REFERENCE:
		return expression_value(*expression->reference, inputs);
	case OP_IF:
		chosen = branch(expression, inputs);
		return chosen ? expression_value(chosen, inputs) : NAN;
	default:
		return combine(expression->operation,
			       expression_value(expression->operands[0], inputs),
			       expression_value(expression->operands[1], inputs));
	}
}

static void add_once(event_names *events, const char *name)
{
	array_each(event, events)
		if (strcmp(*event, name) == 0)
			return;
	*array_push(events) = name;
}

static void gather(const struct expression *expression, const struct metric_inputs *uncounted,
		   event_names *events)
{
	const struct expression *chosen =
		expression->operation == OP_IF ? branch(expression, uncounted) : NULL;

	if (chosen)
		gather(chosen, uncounted, events);
	else if (expression->operation == OP_EVENT)
		add_once(events, expression->name);
	else if (expression->operation == OP_REFERENCE)
		gather(*expression->reference, uncounted, events);
	else if (expression->depth > 0)
		for (size_t i = 0; i < LENGTH(expression->operands) && expression->operands[i]; i++)
			gather(expression->operands[i], uncounted, events);
}

void expression_events(const struct expression *expression, const struct metric_inputs *inputs,
		       event_names *events)
{
	struct metric_inputs uncounted = *inputs;

	uncounted.count = NULL;
	gather(expression, &uncounted, events);
}
