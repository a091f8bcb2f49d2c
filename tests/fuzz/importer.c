/* Other tools' files, through to the report. */
#include "import/import.h"

#include "analyze/report.h"
#include "fuzz.h"

static const char *first_named(struct input input, const char *const *names)
{
	while (*names && !input_has(input, *names))
		names++;
	return *names;
}

static struct import_options options_in(struct input input)
{
	static const char *const cpus[] = { "GenuineIntel-6-55", "GenuineIntel-6-6A",
					    "GenuineIntel-6-8F", "AuthenticAMD-25-11", NULL };
	static const char *const drivers[] = { "mlx5", "i40e", "ixgbe", "virtio_net", NULL };

	return (struct import_options){
		.cpu_id = first_named(input, cpus),
		.driver = input_has(input, "--driver") ? first_named(input, drivers) : NULL,
		.link = input_has(input, "--link") ? "gen3x16" : NULL,
		.speed_bits_per_s = input_has(input, "--speed") ? 100e9 : 0,
		.interval_s = input_has(input, "--interval") ? 2 : 0,
		.frame_bytes = input_has(input, "--size") ? 64 : 0,
		.offered_pps = input_has(input, "--offered") ? 148e6 : 0,
	};
}

static bool recognises(const struct importer *importer, const char *path)
{
	struct document document;
	struct error err;
	bool is_known =
		document_load(&document, path, &err) == 0 && importer->recognises(&document);

	document_free(&document);
	return is_known;
}

/* What the target's importer does not recognise goes no further, so each run stays on its own. */
void fuzz_importer(const struct importer *importer, struct input input)
{
	static const char *const names[] = { "first", "second", "third" };
	const char *paths[LENGTH(names) + 1] = { 0 };
	struct import_options options = options_in(input);
	bool in_every_way = input_has(input, "--html");
	struct reader *reader;
	struct error err;

	for (size_t i = 0; i < LENGTH(names) && (i == 0 || input.size); i++)
		paths[i] = file_make(names[i], input_take(&input, NEXT_FILE));
	if (!recognises(importer, paths[0]) ||
	    import_files(&reader, (char *const *)paths, &options, NULL, &err) < 0)
		return;
	report_on(reader, &(struct selection){ 0 }, in_every_way);
	reader_close(reader);
}
