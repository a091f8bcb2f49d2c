#include "import/samples/script_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "recording/record.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define BLANKS " \t"
#define ADDRESS_COLUMNS 16
#define TIME_DECIMALS 6
#define PERIOD_COLUMNS 10
#define MOST_HEAD_WORDS 16

struct word {
	const char *text;
	size_t length;
	size_t columns; /* with the blanks before it */
};

static struct word word_at(const char *text)
{
	size_t blanks = strspn(text, BLANKS), length = strcspn(text + blanks, BLANKS);

	return (struct word){ text + blanks, length, blanks + length };
}

static const char *end_of(struct word word)
{
	return word.text + word.length;
}

static bool is_made_of(struct word word, const char *characters)
{
	return word.length && strspn(word.text, characters) >= word.length;
}

static bool is_address(struct word word)
{
	return word.length <= ADDRESS_COLUMNS && is_made_of(word, HEX_DIGITS);
}

static bool is_padded_address(struct word word)
{
	/* With blanks, and never with zeros. */
	return is_address(word) && (*word.text != '0' || word.length == 1) &&
	       word.columns >= ADDRESS_COLUMNS;
}

static bool take_time(struct word word, uint64_t *time_ns)
{
	size_t whole = strspn(word.text, DIGITS);

	if (!whole || word.length < whole + 2 + TIME_DECIMALS || !strchr(".,", word.text[whole]) ||
	    whole + 2 + strspn(word.text + whole + 1, DIGITS) != word.length ||
	    end_of(word)[-1] != ':')
		return false;
	/* With --reltime the first is 0, which would pass for none. */
	*time_ns = 1 + strtoull(word.text, NULL, 10) * NS_PER_S;

	uint64_t unit_ns = NS_PER_S;
	for (const char *digit = word.text + whole + 1; *digit != ':'; digit++)
		*time_ns += (*digit - '0') * (unit_ns /= 10);
	return true;
}

static bool is_event(struct word word)
{
	return word.length > 2 && isalpha(*word.text) && end_of(word)[-1] == ':';
}

static bool is_cpu(struct word word)
{
	return *word.text == '[' && word.length > 2 &&
	       strspn(word.text + 1, DIGITS "-") == word.length - 2;
}

/* Takes them from the right, since a command's name may have blanks and digits. */
static void take_task(struct script_head *head, const struct word *words, size_t count)
{
	/* -F +misc says which mode it was in. */
	if (count > 2 && is_made_of(words[count - 1], "KUHGgMESp"))
		count--;
	if (count && is_cpu(words[count - 1]))
		head->cpu = strtoul(words[--count].text + 1, NULL, 10);
	if (count && is_made_of(words[count - 1], DIGITS "/-")) {
		char *slash;

		head->has_tid = true;
		head->tid = strtoul(words[--count].text, &slash, 10);
		if (*slash == '/') {
			head->pid = head->tid;
			head->tid = strtoul(slash + 1, NULL, 10);
		}
	}
	if (count)
		head->comm =
			(struct excerpt){ words[0].text, end_of(words[count - 1]) - words[0].text };
}

static void take_after_time(struct script_head *head, const char *text)
{
	struct word word = word_at(text), next = word_at(end_of(word));

	if (is_made_of(word, DIGITS) && (is_event(next) || !is_padded_address(word))) {
		head->period = strtoull(word.text, NULL, 10);
		text = end_of(word);
		word = next;
	}
	if (is_event(word)) {
		head->event = (struct excerpt){ word.text, word.length - 1 };
		text = end_of(word);
	}
	head->rest = text;
}

/* Where no time stands between them, only its width tells a period from a thread's id. */
static size_t take_period(struct script_head *head, const struct word *words, size_t count)
{
	if (!count || !is_made_of(words[count - 1], DIGITS) ||
	    words[count - 1].columns < PERIOD_COLUMNS)
		return count;
	head->period = strtoull(words[count - 1].text, NULL, 10);
	return count - 1;
}

struct script_head script_head_parse(const char *text)
{
	struct script_head head = { .cpu = SAMPLE_CPU_UNKNOWN };
	struct word words[MOST_HEAD_WORDS];
	size_t count = 0, end = 0;

	for (const char *at = text; *at && count < MOST_HEAD_WORDS; at = end_of(words[count++])) {
		words[count] = word_at(at);
		if (take_time(words[count], &head.time_ns)) {
			take_task(&head, words, count);
			take_after_time(&head, end_of(words[count]));
			head.is_certain = true;
			return head;
		}
	}
	/* A name such as "dd" is padded like an address, but the real one is still to come. */
	while (end < count && !is_event(words[end]) &&
	       !(is_padded_address(words[end]) && words[end].length > 3))
		end++;
	head.rest = end ? end_of(words[end - 1]) : text;
	if (end < count && is_event(words[end])) {
		head.event = (struct excerpt){ words[end].text, words[end].length - 1 };
		head.rest = end_of(words[end]);
	}
	take_task(&head, words, take_period(&head, words, end));
	return head;
}

/* A C++ name has brackets of its own, so a module is told by how it starts, or by the offset. */
static const char *symbol_end(const char *text, struct script_frame *frame, const char **module)
{
	for (const char *at = text; *at; at++) {
		size_t digits = strncmp(at, "+0x", 3) == 0 ? strspn(at + 3, HEX_DIGITS) : 0;

		if (digits && (!at[3 + digits] || isblank(at[3 + digits]))) {
			frame->offset = strtoull(at + 3, NULL, 16);
			*module = at + 3 + digits;
			return at;
		}
		if (isblank(*at) && at[1] == '(' &&
		    (at[2] == '/' || at[2] == '[' || strcmp(at + 1, "(inlined)") == 0))
			return *module = at;
	}
	return *module = text + strlen(text);
}

bool script_frame_parse(const char *text, struct script_frame *frame)
{
	struct word address = word_at(text);
	const char *module;

	if (!is_address(address))
		return false;
	*frame = (struct script_frame){ .ip = strtoull(address.text, NULL, 16),
					.is_padded = is_padded_address(address) };

	const char *end = symbol_end(end_of(address), frame, &module);
	const char *start = word_at(end_of(address)).text;
	if (start < end)
		frame->symbol = (struct excerpt){ start, end - start };

	module = word_at(module).text;
	end = strstr(module, " (deleted))") ?: strrchr(module, ')');
	frame->inlined = strcmp(module, "(inlined)") == 0;
	if (*module == '(' && end && !frame->inlined)
		frame->module = (struct excerpt){ module + 1, end - module - 1 };
	return true;
}

bool script_frame_find(const struct script_head *head, struct script_frame *frame)
{
	const char *found = NULL;

	for (const char *at = head->rest; *at; at = end_of(word_at(at)))
		if (is_padded_address(word_at(at)))
			found = at;
	if (found)
		return script_frame_parse(found, frame);
	/* A web page or a mail may have squeezed the blanks. */
	return head->is_certain && script_frame_parse(head->rest, frame) &&
	       (frame->module.length || frame->symbol.length);
}
