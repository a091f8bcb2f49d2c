#include "cli/html.h"

int html_data_of(struct page_data *data, const struct input *input, const struct verdict *verdict,
		 struct error *err)
{
	struct reader *readers[] = { input->recording ?: input->imported, input->imported };
	struct selection selection = input->selection;
	struct report bucketed;

	*data = (struct page_data){ 0 };
	if (input->report.scaling) {
		page_data_build(data, &input->report, verdict, NULL);
		return 0;
	}
	selection.with_buckets = true;

	int rc = report_build_from(&bucketed, readers, input->recording && input->imported ? 2 : 1,
				   &selection, err);
	if (rc == 0)
		page_data_build(data, &input->report, verdict, &bucketed);
	report_free(&bucketed);
	return rc;
}

int html_write(const char *path, const struct page_data *data, struct error *err)
{
	FILE *out = stdout;
	int rc = strcmp(path, "-") == 0 ? 0 : input_open_export(path, "--html", &out, err);

	if (rc < 0)
		return rc;
	page_write(out, data, NULL);
	return cli_finish_output(out, out == stdout ? "the page" : path, err);
}
