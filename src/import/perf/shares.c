#include "import/perf/shares.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "hardware/topdown.h"

#define LONGEST_INTERVAL_S 1e6
#define REMEDY \
	"measure whole cores, both SMT siblings, with the NMI watchdog off and no multiplexing"

const char *share_name(struct arena *arena, const char *text)
{
	text += strspn(text, "% ");
	if (strncasecmp(text, "tma_", strlen("tma_")) == 0)
		text += strlen("tma_");

	char *name = arena_printf(arena, "%.*s", (int)strcspn(text, ":"), text);
	for (char *at = name; *at; at++)
		*at = (char)(*at == ' ' ? '_' : tolower((unsigned char)*at));
	return name;
}

static bool are_of_one_row(const struct share *one, const struct share *other)
{
	return !COMPARE(one->where.time_s, other->where.time_s) &&
	       one->core_type == other->core_type &&
	       memcmp(&one->where.place, &other->where.place, sizeof(one->where.place)) == 0;
}

static const struct share *first_impossible(const struct share *first, const struct share *end)
{
	for (const struct share *share = first; share < end; share++)
		if (topdown_is_level_1(share->name) && !topdown_share_is_possible(share->value))
			return share;
	return NULL;
}

/* The usual time between rows, or a second where there is only one. */
static uint64_t interval_ns(const share_list *shares)
{
	array_each(share, shares) {
		double seconds = share->where.time_s - shares->items[0].where.time_s;

		if (seconds > 0)
			return llround(fmin(seconds, LONGEST_INTERVAL_S) * NS_PER_S);
	}
	return isnan(shares->items[0].where.time_s) ? 0 : NS_PER_S;
}

static const struct name_limit node_limit = { 512, "nodes of top-down" };

void share_put(struct import *import, const struct share *share, uint64_t end_ns, uint64_t span_ns)
{
	char *name = share->core_type ? alloc_printf("%s/%s", share->core_type, share->name)
				      : alloc_string(share->name);
	struct record node = {
		.type = RECORD_METRIC,
		.time_ns = import->origin_ns,
		.metric = { share->name, "NaN", share->parent, "%", .level = share->level },
	};
	struct record figure = {
		.type = RECORD_FIGURE,
		.time_ns = end_ns,
		.span_ns = span_ns,
		.figure = { name, share->where.place.kind, share->where.place.id, share->value,
			    fmax(share->coverage_pct, 0) },
	};

	if (share->level)
		writer_put(import->writer, &node);
	writer_put(import->writer, &figure);
	free(name);
}

int shares_put(struct import *import, const struct document *document, share_list *shares,
	       struct error *err)
{
	const struct share *last = shares->items + shares->count, *refused = NULL, *end;
	uint64_t span_ns = shares->count ? interval_ns(shares) : 0;
	bool any_put = false;

	array_each(share, shares)
		if (share->level &&
		    import_admit(import, &node_limit, share->name, document, share->line, err) < 0)
			return -EINVAL;
	for (const struct share *first = shares->items; first < last; first = end) {
		for (end = first; end < last && are_of_one_row(first, end);)
			end++;

		const struct share *impossible = first_impossible(first, end);
		double since_s = fmax(first->where.time_s - shares->items[0].where.time_s, 0);
		uint64_t end_ns = import->origin_ns + span_ns +
				  llround(fmin(since_s, LONGEST_INTERVAL_S) * NS_PER_S);

		refused = refused ?: impossible;
		any_put |= !impossible;
		describe_place(import, &first->where);
		for (const struct share *share = first; !impossible && share < end; share++)
			share_put(import, share, end_ns, span_ns);
	}
	if (refused) {
		document_error(document, refused->line, err,
			       "%s is %g%% of the slots, which is impossible", refused->name,
			       refused->value);
		error_remedy(err, REMEDY);
		import_unavailable(import, "some top-down rows", err->message, err->remedy);
	} else if (!any_put) {
		error_set(err, EINVAL, "%s has headings of top-down shares, but no figures",
			  document->name);
		error_remedy(err, "include the rows below them");
	}
	return any_put ? 0 : -EINVAL;
}
