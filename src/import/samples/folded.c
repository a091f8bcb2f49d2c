/* Folded stacks, as flame graphs are drawn from: "main;parse;read 12", a stack and its samples. */
#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "import/samples/samples.h"
#include "import/samples/set.h"
#include "recording/dictionary.h"

#define LARGEST_TOTAL 0x1p63
#define FRACTION_SCALE 1000
/* Over a day of a thousand samples a second. */
#define MOST_LIKELY_SAMPLES 1e8

struct folded_line {
	const char *stack;
	size_t length;
	double count;
};

/* The lines from the first stack to the last. */
struct block {
	struct line *first, *last;
};

static bool is_count(const char *text, size_t length)
{
	size_t whole = strspn(text, DIGITS);

	return whole &&
	       (whole == length ||
		(text[whole] == '.' && whole + 1 + strspn(text + whole + 1, DIGITS) == length));
}

/* Takes the number off the end. */
static bool take_count(struct folded_line *line)
{
	size_t start = line->length;

	while (start && !isblank(line->stack[start - 1]))
		start--;
	if (!start || !is_count(line->stack + start, line->length - start))
		return false;
	line->count = strtod(line->stack + start, NULL);
	for (line->length = start; line->length && isblank(line->stack[line->length - 1]);)
		line->length--;
	return line->length;
}

static bool parse(const struct line *line, struct folded_line *out)
{
	out->stack = line->text + strspn(line->text, BLANKS);
	out->length = strlen(out->stack);
	return *out->stack != '#' && take_count(out) && (!line->command || strchr(out->stack, ';'));
}

/* A table's cells are mostly numbers, and prose has a blank after its semicolons. */
static bool is_surely_stack(const struct line *line)
{
	struct folded_line parsed;
	const char *last = strrchr(line->text, ';');

	if (!last || isblank(last[1]) || !parse(line, &parsed))
		return false;
	for (; last < parsed.stack + parsed.length; last++)
		if (isalpha(*last) || *last & 0x80)
			return true;
	return false;
}

/* In a profile without callers, each is one name. */
static bool is_lone_function(const struct line *line)
{
	struct folded_line parsed;

	if (!parse(line, &parsed) || isdigit(*parsed.stack) ||
	    strchr(":=,", parsed.stack[parsed.length - 1]))
		return false;
	return strcspn(parsed.stack, BLANKS) == parsed.length || strstr(parsed.stack, "::") ||
	       strchr(parsed.stack, '<');
}

static bool is_filler(const struct line *line)
{
	const char *text = line->text + strspn(line->text, BLANKS);

	return !*text || *text == '#' || line->command;
}

static struct block find_block(struct document *document)
{
	struct block block = { 0 };
	struct line *begin = document->lines.items, *end = begin + document->lines.count;
	size_t lone = 0, others = 0;
	struct folded_line parsed;

	array_each(line, &document->lines) {
		if (is_surely_stack(line))
			block = (struct block){ block.first ?: line, line };
		else if (is_lone_function(line))
			lone++;
		else
			others += !is_filler(line);
	}
	if (!block.first)
		return lone && !others ? (struct block){ begin, end - 1 } : block;
	for (struct line *line = block.first;
	     line-- > begin && (!*line->text || parse(line, &parsed));)
		if (is_lone_function(line) || (*line->text && line + 1 == block.first))
			block.first = line;
	for (struct line *line = block.last;
	     ++line < end && (!*line->text || parse(line, &parsed) || strchr(line->text, ';'));)
		if (is_lone_function(line) || (*line->text && line - 1 == block.last))
			block.last = line;
	return block;
}

static bool recognises(struct document *document)
{
	return document->lines.count && find_block(document).first;
}

/* Collapsers mark kernel, inlined, compiled and waking frames with _[k], _[i], _[j] and _[w]. */
static const struct frame *frame_of(struct stack_pool *pool, char *name)
{
	size_t length = strlen(name);
	char *mark = length > 4 ? name + length - 4 : NULL;
	struct frame frame = { .function = name };

	if (mark && strncmp(mark, "_[", 2) == 0 && strchr("kijw", mark[2]) && mark[3] == ']') {
		frame.flags = mark[2] == 'k' ? FRAME_KERNEL : mark[2] == 'i' ? FRAME_INLINED : 0;
		frame.module = mark[2] == 'k' ? "[kernel]" : mark[2] == 'j' ? "[jit]" : "";
		*mark = '\0';
	}
	return stack_pool_frame(pool, &frame);
}

/* Of the outermost calls, for which a recording has no room. */
static size_t too_deep_bytes(const struct folded_line *line)
{
	size_t depth = 0, start = line->length;

	while (start && !(line->stack[start - 1] == ';' && ++depth == STACK_MAX_DEPTH))
		start--;
	return start;
}

static bool add_stack(struct sample_set *set, struct stack_pool *pool,
		      const struct folded_line *line, double scale)
{
	size_t skipped = too_deep_bytes(line);
	char *names = alloc_printf("%.*s", (int)(line->length - skipped), line->stack + skipped);
	struct set_sample sample = { sample_set_event(set, ""),
				     .period = llround(line->count * scale),
				     .cpu = SAMPLE_CPU_UNKNOWN,
				     .flags = SAMPLE_SUMMED | (skipped ? SAMPLE_TRUNCATED : 0) };

	for (char *rest = names, *name; (name = strsep(&rest, ";"));) {
		if (!sample.stack && strcmp(name, FRAME_TRUNCATED) == 0)
			sample.flags |= SAMPLE_TRUNCATED;
		if (*name)
			sample.stack = stack_pool_call(pool, sample.stack, frame_of(pool, name));
	}
	free(names);
	return !sample.stack || !sample.period || sample_set_add(set, sample);
}

/* Checks every line, and gives what the counts must be multiplied by to be whole. */
static int survey(struct sample_set *set, const struct document *document, struct block block,
		  double *scale, struct error *err)
{
	bool has_two_counts = true;
	struct folded_line parsed;
	double total = 0;

	for (const struct line *line = block.first; line && line <= block.last; line++) {
		if (parse(line, &parsed)) {
			total += parsed.count;
			*scale = parsed.count == floor(parsed.count) ? *scale : FRACTION_SCALE;
			has_two_counts &= take_count(&parsed);
		} else if (line->may_be_cut && !is_filler(line)) {
			set->flaw = "ends in the middle of a line";
		} else if (!is_filler(line)) {
			document_error(document, line, err, "this stack does not end in a count");
			error_remedy(err, "each line must be like 'main;parse;read 12'");
			return -EINVAL;
		}
		if (total * *scale >= LARGEST_TOTAL)
			return document_error(document, line, err, "the counts are too large");
	}
	if (has_two_counts) {
		document_error(document, block.first, err, "each stack has two counts");
		error_remedy(err, "give 'whystall diff' the two profiles that this was made from");
		return -EINVAL;
	}
	if (*scale > 1 || total > MOST_LIKELY_SAMPLES)
		import_unavailable(
			set->import, "the number of samples",
			*scale > 1 ? "the counts have fractions, and are shown in thousandths"
				   : "the counts are so large that they must be weights",
			"shares are right, but 'whystall diff' cannot tell them from noise");
	return 0;
}

static int read_folded(struct import *import, const document_list *documents, struct error *err)
{
	struct block block = find_block(documents->items[0]);
	struct stack_pool pool = { 0 };
	struct folded_line parsed;
	struct sample_set set;
	bool has_room = true;
	double scale = 1;
	int rc = sample_set_open(&set, import, documents, &pool, err)
			 ?: survey(&set, documents->items[0], block, &scale, err);

	for (struct line *line = block.first; rc == 0 && line && line <= block.last; line++) {
		if (has_room && parse(line, &parsed))
			has_room = add_stack(&set, &pool, &parsed, scale);
		line->text = "";
	}
	rc = rc ?: sample_set_put(&set, err);
	sample_set_close(&set);
	stack_pool_free(&pool);
	return rc;
}

const struct importer folded_importer = {
	.recognises = recognises,
	.read = read_folded,
};
