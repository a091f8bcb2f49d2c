#include "cli/html.h"

int html_data_of(struct page_data *data, const struct input *input, const struct verdict *verdict,
		 struct error *err)
{
	struct report_origin origin = input_origin(input);

	return page_data_read(data, &input->report, verdict, &origin, err);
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
