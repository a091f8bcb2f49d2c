/* The parser: precedence climbing, with bounds on everything that a file or a recording sets. */
#include "hardware/metrics/expression.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

struct parser {
	const char *at;
	const struct expression_scope *scope;
	unsigned nesting;
	struct error *err;
};

/* Longer signs come before those that they start with. Intel writes "> =". */
static const struct infix {
	const char *sign;
	enum operation operation;
	int binding;
} infixes[] = {
	{ "|", OP_OR, 1 },	   { "^", OP_XOR, 2 },	     { "&", OP_AND, 3 },
	{ "<=", OP_AT_MOST, 4 },   { "< =", OP_AT_MOST, 4 }, { ">=", OP_AT_LEAST, 4 },
	{ "> =", OP_AT_LEAST, 4 }, { "<", OP_LESS, 4 },	     { ">", OP_GREATER, 4 },
	{ "+", OP_ADD, 5 },	   { "-", OP_SUBTRACT, 5 },  { "*", OP_MULTIPLY, 6 },
	{ "/", OP_DIVIDE, 6 },	   { "%", OP_REMAINDER, 6 },
};

static const struct function {
	const char *name;
	enum operation operation;
	bool of_event;
} functions[] = {
	{ "min", OP_MIN, false },
	{ "max", OP_MAX, false },
	{ "d_ratio", OP_RATIO, false },
	{ "has_event", OP_HAS_EVENT, true },
	{ "source_count", OP_SOURCE_COUNT, true },
};

static const struct constant {
	const char *name;
	struct expression leaf;
} constants[] = {
	{ "#smt_on", { OP_FACT, .fact = FACT_SMT_ON } },
	{ "#core_wide", { OP_FACT, .fact = FACT_CORE_WIDE } },
	{ "#num_cpus", { OP_FACT, .fact = FACT_CPUS } },
	{ "#num_cpus_online", { OP_FACT, .fact = FACT_CPUS } },
	{ "#num_cores", { OP_FACT, .fact = FACT_CORES } },
	{ "#num_dies", { OP_FACT, .fact = FACT_SOCKETS } },
	{ "#num_packages", { OP_FACT, .fact = FACT_SOCKETS } },
	{ "#system_tsc_freq", { OP_FACT, .fact = FACT_TSC_HZ } },
	{ "duration_time", { OP_FACT, .fact = FACT_DURATION } },
	{ "#has_pmem", { OP_NUMBER, .number = 0 } },
	{ "nan", { OP_NUMBER, .number = NAN } },
};

size_t expression_name_length(const char *text)
{
	size_t length = text[0] == '#';

	if (!isalpha((unsigned char)text[length]) && text[length] != '_' && text[length] != '\\')
		return 0;
	while (text[length]) {
		if (text[length] == '\\' && text[length + 1])
			length += 2;
		else if (isalnum((unsigned char)text[length]) || strchr("_.:@?", text[length]))
			length++;
		else
			break;
	}
	return length;
}

size_t expression_number_length(const char *text)
{
	char *end;

	if (!isdigit((unsigned char)text[0]) && text[0] != '.')
		return 0;
	(void)strtod(text, &end);
	return end - text;
}

char *expression_unescape(const char *name, size_t length)
{
	char *copy = alloc_zeroed(length + 1, 1);
	char *to = copy;

	for (size_t i = 0; i < length; i++) {
		if (name[i] == '\\' && i + 1 < length)
			i++;
		*to++ = name[i];
	}
	return copy;
}

static const struct expression *expected(struct parser *parser, const char *what)
{
	if (*parser->at)
		error_set(parser->err, EINVAL, "expected %s at '%.24s'", what, parser->at);
	else
		error_set(parser->err, EINVAL, "expected %s, but the formula ends", what);
	return NULL;
}

static const struct expression *too_deep(struct parser *parser)
{
	error_set(parser->err, EINVAL, "the formula is nested more than %d deep; simplify it",
		  EXPRESSION_MAX_DEPTH);
	return NULL;
}

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	while (isspace((unsigned char)*parser->at))
		parser->at++;
}

static bool take_sign(struct parser *parser, const char *sign)
{
	bool found = strncmp(parser->at, sign, strlen(sign)) == 0;

	if (found)
		advance(parser, strlen(sign));
	return found;
}

static bool take_word(struct parser *parser, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(parser->at, word, length) != 0 ||
	    expression_name_length(parser->at) != length)
		return false;
	advance(parser, length);
	return true;
}

static struct expression *keep(struct parser *parser, struct expression node)
{
	struct expression *kept = arena_alloc(parser->scope->arena, sizeof(*kept));

	*kept = node;
	return kept;
}

static const struct expression *number(struct parser *parser, double value)
{
	return keep(parser, (struct expression){ OP_NUMBER, .number = value });
}

/* Passes on the failure of any operand. */
static const struct expression *join(struct parser *parser, enum operation operation,
				     const struct expression *first,
				     const struct expression *second,
				     const struct expression *third)
{
	struct expression node = { operation, .operands = { first, second, third } };

	for (int i = 0; i < (operation == OP_IF ? 3 : 2); i++) {
		if (!node.operands[i])
			return NULL;
		if (node.operands[i]->depth >= node.depth)
			node.depth = node.operands[i]->depth + 1;
	}
	return node.depth > EXPRESSION_MAX_DEPTH ? too_deep(parser) : keep(parser, node);
}

static const struct expression *parse_name(struct parser *parser, enum operation operation)
{
	size_t length = expression_name_length(parser->at);

	if (!length)
		return expected(parser, "a name or a number");
	if (*parser->at == '#')
		return expected(parser, "a known literal");

	char *name = expression_unescape(parser->at, length);
	struct expression *leaf = keep(parser, (struct expression){ .operation = operation });

	leaf->name = arena_string(parser->scope->arena, name);
	free(name);
	advance(parser, length);
	if (parser->scope->bind)
		parser->scope->bind(parser->scope->context, leaf);
	return leaf;
}

static const struct expression *followed_by(struct parser *parser, const struct expression *node,
					    char sign)
{
	const char quoted[] = { '\'', sign, '\'', '\0' };

	if (!node)
		return NULL;
	if (*parser->at != sign)
		return expected(parser, quoted);
	advance(parser, 1);
	return node;
}

static const struct expression *parse_choice(struct parser *parser);

static const struct expression *parse_call(struct parser *parser, const struct function *function)
{
	if (!take_sign(parser, "("))
		return expected(parser, "'('");
	if (function->of_event)
		return followed_by(parser, parse_name(parser, function->operation), ')');

	const struct expression *first = followed_by(parser, parse_choice(parser), ',');

	if (!first)
		return NULL;
	return join(parser, function->operation, first,
		    followed_by(parser, parse_choice(parser), ')'), NULL);
}

static const struct expression *parse_atom(struct parser *parser)
{
	size_t digits = expression_number_length(parser->at);

	if (digits) {
		double value = strtod(parser->at, NULL);

		advance(parser, digits);
		return number(parser, value);
	}
	if (take_sign(parser, "("))
		return followed_by(parser, parse_choice(parser), ')');
	for (size_t i = 0; i < LENGTH(functions); i++)
		if (take_word(parser, functions[i].name))
			return parse_call(parser, &functions[i]);
	for (size_t i = 0; i < LENGTH(constants); i++)
		if (take_word(parser, constants[i].name))
			return &constants[i].leaf;
	if (take_word(parser, "#slots"))
		return number(parser, parser->scope->slots);
	return parse_name(parser, OP_EVENT);
}

static const struct expression *parse_signed(struct parser *parser)
{
	bool negative = false;

	while (take_sign(parser, "-"))
		negative = !negative;

	const struct expression *atom = parse_atom(parser);

	return negative ? join(parser, OP_SUBTRACT, number(parser, 0), atom, NULL) : atom;
}

static const struct infix *take_infix(struct parser *parser, int least_binding)
{
	for (size_t i = 0; i < LENGTH(infixes); i++)
		if (infixes[i].binding >= least_binding && take_sign(parser, infixes[i].sign))
			return &infixes[i];
	return NULL;
}

static const struct expression *parse_infix(struct parser *parser, int least_binding)
{
	const struct expression *left = parse_signed(parser);
	const struct infix *infix;

	while (left && (infix = take_infix(parser, least_binding)))
		left = join(parser, infix->operation, left, parse_infix(parser, infix->binding + 1),
			    NULL);
	return left;
}

static const struct expression *parse_branches(struct parser *parser)
{
	const struct expression *then = parse_infix(parser, 0);

	if (!then || !take_word(parser, "if"))
		return then;

	const struct expression *condition = parse_infix(parser, 0);

	if (!condition)
		return NULL;
	if (!take_word(parser, "else"))
		return expected(parser, "'else'");
	return join(parser, OP_IF, then, condition, parse_choice(parser));
}

static const struct expression *parse_choice(struct parser *parser)
{
	if (parser->nesting == EXPRESSION_MAX_DEPTH)
		return too_deep(parser);
	parser->nesting++;

	const struct expression *choice = parse_branches(parser);

	parser->nesting--;
	return choice;
}

const struct expression *expression_parse(const char *text, const struct expression_scope *scope,
					  struct error *err)
{
	struct parser parser = { .at = text, .scope = scope, .err = err };

	if (strlen(text) > EXPRESSION_MAX_BYTES) {
		error_set(err, E2BIG, "the formula is longer than %d bytes", EXPRESSION_MAX_BYTES);
		return NULL;
	}
	advance(&parser, 0);

	const struct expression *whole = parse_choice(&parser);

	return whole && *parser.at ? expected(&parser, "an operator") : whole;
}
