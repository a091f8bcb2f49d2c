/* The output of perf script: a line for each sample, and maybe one for each of its frames. */
#include <errno.h>
#include <inttypes.h>

#include "import/samples/samples.h"
#include "import/samples/script_line.h"
#include "import/samples/set.h"
#include "recording/dictionary.h"

#define LONGEST_COMM 15
#define LOST "PERF_RECORD_LOST lost "
/* Threads that are known only by name get ids that no real one has. */
#define FIRST_MADE_UP_TID (1U << 22)

/* What a document's samples start with. */
enum layout {
	LAYOUT_NONE,
	LAYOUT_TIMED,  /* a line with a time */
	LAYOUT_STACKS, /* whatever comes between a blank line and the frames */
	LAYOUT_FLAT,   /* a line with an address */
};

struct held_frame {
	struct script_frame is;
	struct excerpt file;
	uint64_t line;
};

struct script {
	enum layout layout;
	struct sample_set set;
	struct stack_pool pool;
	struct table tid_of_name;
	ARRAY(char) text; /* scratch */

	/* The sample being read. */
	bool is_open, is_flat, is_too_deep;
	struct script_head head;
	ARRAY(struct held_frame) frames;

	bool has_frames, has_modules, is_full;
};

static bool has_letter(uint64_t address)
{
	for (; address; address >>= 4)
		if ((address & 0xf) > 9)
			return true;
	return false;
}

/* Other tools also print wide columns of digits, and words that end in a colon. */
static bool is_surely_frame(const struct script_head *head, const struct script_frame *frame)
{
	const char *colon = frame->symbol.length ? strchr(frame->symbol.text, ':') : NULL;

	return head->comm.length <= LONGEST_COMM && frame->symbol.length &&
	       *frame->symbol.text != '(' && has_letter(frame->ip) && (!colon || colon[1] == ':');
}

/* ftrace's lines start in the same way, so without frames there must be nothing else. */
static enum layout layout_of(const struct document *document)
{
	enum layout layout = LAYOUT_NONE;
	size_t timed = 0, others = 0;
	struct script_frame frame;

	array_each(line, &document->lines) {
		struct script_head head = script_head_parse(line->text);
		bool has_frame = script_frame_find(&head, &frame);

		if (head.is_certain ? has_frame
				    : timed && script_frame_parse(line->text, &frame) &&
					      (frame.is_padded || frame.module.length))
			return LAYOUT_TIMED;
		timed += head.is_certain;
		others += !head.is_certain && *line->text && *line->text != '#';
		if (!layout && has_frame && is_surely_frame(&head, &frame))
			layout = *line->text == '\t' ? LAYOUT_STACKS : LAYOUT_FLAT;
	}
	return timed && !others ? LAYOUT_TIMED : layout;
}

static bool recognises(struct document *document)
{
	return layout_of(document) != LAYOUT_NONE;
}

/* Lasts until the next call. */
static const char *as_string(struct script *script, struct excerpt excerpt)
{
	script->text.count = 0;

	char *text = array_extend(&script->text, excerpt.length + 1);
	return excerpt.length ? memcpy(text, excerpt.text, excerpt.length) : text;
}

static char *copy_of(struct excerpt excerpt)
{
	return alloc_printf("%.*s", (int)excerpt.length, excerpt.text ?: "");
}

/* perf names no module for an inlined call, so it takes that of the host, which follows it. */
static const struct frame *pool_frame(struct script *script, const struct held_frame *held,
				      const struct held_frame *host)
{
	char *symbol = copy_of(held->is.symbol), *module = copy_of(host->is.module);
	bool is_core = strncmp(module, "[kernel.", strlen("[kernel.")) == 0;
	bool is_kernel = is_core || (held->is.ip >> 63 && strcmp(module, "[unknown]") != 0);
	struct frame frame = {
		.module = is_core ? "[kernel]" : module,
		.file = as_string(script, held->file),
		.offset = is_kernel ? held->is.offset : held->is.ip,
		.line = held->line,
		.flags = (is_kernel ? FRAME_KERNEL : 0) | (held != host ? FRAME_INLINED : 0),
	};

	if (!*symbol || strcmp(symbol, "[unknown]") == 0) {
		free(symbol);
		frame.flags |= FRAME_NAMELESS;
		symbol = is_kernel || *module != '/'
				 ? alloc_string(*module ? basename(frame.module) : "[unknown]")
				 : alloc_printf("%s+0x%" PRIx64, basename(module), held->is.ip);
	}
	frame.function = symbol;

	const struct frame *pooled = stack_pool_frame(&script->pool, &frame);
	free(symbol);
	free(module);
	return pooled;
}

static const struct stack *build_stack(struct script *script)
{
	const struct held_frame *host = NULL;
	const struct stack *stack = NULL;

	/* A tracepoint's sample may say nothing of where it was. */
	if (!script->frames.count)
		(void)array_push(&script->frames);
	for (size_t i = script->frames.count; i-- > 0;) {
		const struct held_frame *held = &script->frames.items[i];

		if (!host || !held->is.inlined || held->is.ip != host->is.ip)
			host = held;
		stack = stack_pool_call(&script->pool, stack, pool_frame(script, held, host));
	}
	return stack;
}

static uint32_t meet_thread(struct script *script)
{
	const struct script_head *head = &script->head;
	const char *name = as_string(script, head->comm);
	uint32_t tid = head->tid;

	if (!head->has_tid && *name) {
		uint32_t *known = table_get(&script->tid_of_name, name, strlen(name), sizeof(tid));

		tid = *known = *known ?: FIRST_MADE_UP_TID + table_count(&script->tid_of_name);
	}
	sample_set_thread(&script->set, tid, head->pid, name);
	return tid;
}

static void close_sample(struct script *script)
{
	const struct script_head *head = &script->head;

	if (script->is_open && !script->is_full) {
		struct set_sample sample = { .time_ns = head->time_ns,
					     .period = head->period,
					     .cpu = head->cpu,
					     .flags = script->is_too_deep ? SAMPLE_TRUNCATED : 0 };

		script->has_frames |= script->frames.count > 0;
		sample.stack = build_stack(script);
		sample.tid = meet_thread(script);
		sample.event = sample_set_event(&script->set, as_string(script, head->event));
		script->is_full = !sample_set_add(&script->set, sample);
	}
	script->is_open = script->is_too_deep = false;
	script->frames.count = 0;
}

static void add_frame(struct script *script, const struct script_frame *frame)
{
	script->has_modules |= frame->module.length > 0;
	script->is_too_deep = script->frames.count == STACK_MAX_DEPTH;
	if (!script->is_too_deep)
		array_push(&script->frames)->is = *frame;
}

static void open_sample(struct script *script, struct script_head head)
{
	struct script_frame frame;

	close_sample(script);
	script->head = head;
	script->is_open = true;
	script->is_flat = script_frame_find(&head, &frame);
	if (script->is_flat)
		add_frame(script, &frame);
}

/* "  busy.c:25", from -F +srcline, which also moves "(inlined)" here. */
static bool take_source_line(struct script *script, const char *text)
{
	const char *start = text + strspn(text, " \t"), *colon = strrchr(start, ':');
	char *end;

	if (!script->frames.count || start == text || !colon)
		return false;

	struct held_frame *frame = &script->frames.items[script->frames.count - 1];
	uint64_t line = strtoull(colon + 1, &end, 10);

	if (end == colon + 1 || (*end && strcmp(end, " (inlined)") != 0))
		return false;
	frame->is.inlined |= *end;
	frame->line = line;
	if (line)
		frame->file = (struct excerpt){ start, colon - start };
	return true;
}

static bool take_frame(struct script *script, const char *text)
{
	struct script_frame frame;

	if (!script_frame_parse(text, &frame))
		return false;
	if (script->layout == LAYOUT_STACKS && frame.is_padded && !script->is_open)
		open_sample(script, script_head_parse(""));
	if (!script->is_open || !(frame.is_padded || frame.module.length || frame.inlined))
		return false;
	/* What looked like a frame on the sample's own line was the address of its data. */
	if (script->is_flat)
		script->frames.count = 0;
	script->is_flat = false;
	add_frame(script, &frame);
	return true;
}

/* Returns whether the line is perf's. next is empty at the end. */
static bool take_line(struct script *script, const char *text, const char *next)
{
	struct script_frame frame;

	if (!*text && script->layout == LAYOUT_STACKS)
		close_sample(script);
	if (!*text || *text == '#')
		return false;
	if (strstr(text, "PERF_RECORD_")) {
		const char *lost = strstr(text, LOST);

		script->set.lost += lost ? strtoull(lost + strlen(LOST), NULL, 10) : 0;
		return true;
	}

	struct script_head head = script_head_parse(text);
	bool starts = script->layout == LAYOUT_TIMED ? head.is_certain
		      : script->layout == LAYOUT_FLAT
			      ? script_frame_find(&head, &frame)
			      : !script->frames.count && *text != '\t' && *next == '\t';

	if (starts)
		open_sample(script, head);
	return starts || take_frame(script, text) || take_source_line(script, text);
}

/* The last line is whole if it ends as the others do. */
static bool is_cut(const struct script *script, const struct line *line)
{
	struct script_frame frame;

	return line->may_be_cut && *line->text && script->has_modules &&
	       line->text[strlen(line->text) - 1] != ')' &&
	       (script_frame_parse(line->text, &frame) || script_head_parse(line->text).is_certain);
}

static void take_lines(struct script *script, struct document *document)
{
	const struct line *last = &document->lines.items[document->lines.count - 1];

	array_each(line, &document->lines) {
		if (is_cut(script, line)) {
			script->set.flaw = "ends in the middle of a line";
			script->is_open &= script_head_parse(line->text).is_certain;
			line->text = "";
		} else if (take_line(script, line->text, line < last ? line[1].text : "")) {
			line->text = "";
		}
	}
	close_sample(script);
}

static int read_script(struct import *import, const document_list *documents, struct error *err)
{
	struct script script = { .layout = layout_of(documents->items[0]) };
	int rc = sample_set_open(&script.set, import, documents, &script.pool, err);

	if (rc == 0)
		take_lines(&script, documents->items[0]);
	if (rc == 0 && !script.has_frames) {
		rc = error_set(err, ENODATA, "the samples in %s do not say which code was running",
			       script.set.name);
		error_remedy(err, "add ip,sym,dso to the -F of perf script, or give the perf.data");
	}
	rc = rc ?: sample_set_put(&script.set, err);
	sample_set_close(&script.set);
	stack_pool_free(&script.pool);
	table_free(&script.tid_of_name);
	array_free(&script.text);
	array_free(&script.frames);
	return rc;
}

const struct importer perf_script_importer = {
	.recognises = recognises,
	.read = read_script,
};
