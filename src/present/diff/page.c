/* A comparison's web page: its JSON, and the words that the text has for each figure. */
#include "present/diff/diff.h"
#include "present/json_parts.h"
#include "verdict/diff/words.h"

static const char *const unit_names[] = {
	[UNIT_PLAIN] = "",  [UNIT_PCT] = "%",	 [UNIT_NS] = "ns",
	[UNIT_PPS] = "pps", [UNIT_PER_S] = "/s", [UNIT_BYTES_PER_S] = "B/s",
};

static void put_words(json_t *words, const struct diff_figure *figure)
{
	for (enum when when = BEFORE; when < SIDES; when++)
		if (!isnan(figure->sides[when].value))
			put_text(words, when_name(when), say_value(figure, when).text);
	if (figure_is_paired(figure))
		put_text(words, "change", say_change(figure).text);
	if (figure->is_tested)
		put_text(words, "noise", say_amount(figure, figure->noise).text);
}

static void describe(json_t *object, const struct conclusion *conclusion,
		     const struct diff_figure *figure, struct arena *memory)
{
	put_text(object, "label", diff_figure_name(memory, figure));
	put_text(object, "section", figure->type->section);
	put_text(object, "unit", unit_names[figure->type->unit]);
	put_flag(object, "is_lead", figure == conclusion->lead);
	put_flag(object, "is_main", diff_figure_is_main(conclusion, figure));
	put_words(put_object(object, "words"), figure);
}

void diff_page_build(struct page_data *data, const struct conclusion *conclusion,
		     const gate_list *gates)
{
	const struct diff *diff = conclusion->diff;
	json_t *compared = diff_json(conclusion, gates);
	json_t *figures = json_object_get(compared, "figures");
	struct arena memory = { 0 };

	*data = (struct page_data){ .root = alloc_check(json_object()) };
	json_object_set_new(data->root, "diff", compared);
	for (size_t i = 0; i < diff->figures.count; i++)
		describe(json_array_get(figures, i), conclusion, diff->figures.items[i], &memory);
	if (diff->functions.all.count)
		diff_flame_put(put_object(compared, "flame"), diff);
	page_put_glossary(data->root);

	/* The page's header names a run. */
	json_t *run = put_object(put_object(data->root, "report"), "run");
	put_text(run, "command",
		 arena_printf(&memory, "%s vs %s", diff->sides[BEFORE].name,
			      diff->sides[AFTER].name));
	put_count(run, "from_s", 0);
	put_count(run, "duration_s", 0);
	arena_free(&memory);
}
