/* A line each for the method, the target, Host, Origin and Content-Length, and then the body. */
#include "serve/request.h"

#include "fuzz.h"
#include "serve/order.h"

#define TOKEN "token"

/* NULL for a header that is absent. */
static char *take_header(struct input *input)
{
	struct input line = input_take(input, "\n");

	return line.size ? input_text(line) : NULL;
}

static bool stays_in_folder(const char *name)
{
	return !name || (!strchr(name, '/') && strcmp(name, "..") != 0);
}

static void parse_head(const struct request_head *head, bool is_loopback)
{
	struct access access = { TOKEN, is_loopback, { "dut" } };
	struct request request;
	struct error err;

	if (request_parse(&request, head, &access, &err) == 0) {
		EXPECT(strstr(head->target, "/" TOKEN "/") == head->target);
		EXPECT(stays_in_folder(request.subject));
		free(request_escape(request.subject ?: ""));
	}
	request_free(&request);
}

static void parse_body(struct input body)
{
	struct order order;
	struct error err;

	if (order_parse(&order, (const char *)body.bytes, body.size, &err) == 0)
		EXPECT(stays_in_folder(order.name));
	order_free(&order);
}

void fuzz_request(struct input input)
{
	char *lines[5];

	for (size_t i = 0; i < LENGTH(lines); i++)
		lines[i] = take_header(&input);

	struct request_head head = { lines[0] ?: "", lines[1] ?: "", lines[2], lines[3], lines[4] };

	parse_head(&head, true);
	parse_head(&head, false);
	parse_body(input);
	for (size_t i = 0; i < LENGTH(lines); i++)
		free(lines[i]);
}
