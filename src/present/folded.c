#include "present/folded.h"

#include <inttypes.h>

#include "analyze/sampled/events.h"
#include "base/text.h"

typedef ARRAY(char) char_buffer;

static void write_callees(FILE *out, const struct call_node *node, bool in_events,
			  char_buffer *path)
{
	for (const struct call_node *child = node->first_child; child;
	     child = child->next_sibling) {
		size_t parent_length = path->count;
		char *name = text_printable(child->function->name);

		if (parent_length)
			*array_push(path) = ';';
		/* The format has no escapes, and Rust's array types hold its separator. */
		for (const char *c = name; *c; c++)
			*array_push(path) = *c == ';' ? ':' : *c;
		free(name);

		if (child->self.samples)
			fprintf(out, "%.*s %" PRIu64 "\n", (int)path->count, path->items,
				in_events ? child->self.amount : child->self.samples);
		write_callees(out, child, in_events, path);
		path->count = parent_length;
	}
}

void folded_write(FILE *out, const struct report *report)
{
	struct shown_event event = report_shown_event(report);
	char_buffer path = { 0 };

	/* The periods of a bursty event vary so much that its samples would mislead. */
	write_callees(out, &event.profile->root, !event.is_main, &path);
	array_free(&path);
}
