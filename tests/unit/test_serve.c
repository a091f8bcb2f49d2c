/* What a test may not ask of a real server: one that listens beyond loopback, and raw bytes. */
#include <errno.h>

#include "unit.h"

#include "serve/order.h"
#include "serve/request.h"

static const struct access beyond = { .token = "secret", .names = { NULL, "dut" } };

static int parse(const char *host, const char *target)
{
	struct request_head head = { .method = "GET", .target = target, .host = host };
	struct request request;
	struct error err;
	int rc = request_parse(&request, &head, &beyond, &err);

	request_free(&request);
	return rc;
}

static void beyond_loopback_any_address_is_ours_but_no_other_name(void **state)
{
	(void)state;
	assert_int_equal(parse("192.0.2.7:80", "/secret/"), 0);
	assert_int_equal(parse("[2001:db8::7]:80", "/secret/"), 0);
	assert_int_equal(parse("DUT", "/secret/"), 0);
	assert_int_equal(parse("dut.example", "/secret/"), -EACCES);
	assert_int_equal(parse("192.0.2.7.example", "/secret/"), -EACCES);
	assert_int_equal(parse("dut:80@example", "/secret/"), -EACCES);
	assert_int_equal(parse(NULL, "/secret/"), -EACCES);
}

static void a_target_cut_within_its_token_is_refused(void **state)
{
	char target[] = "/secret/";

	(void)state;
	for (size_t length = strlen(target); length--;) {
		target[length] = '\0';
		assert_int_equal(parse("dut", target), -EACCES);
	}
}

static void a_name_of_any_bytes_comes_back_from_its_path(void **state)
{
	char name[256] = "";
	struct request request;
	struct error err;

	(void)state;
	for (int byte = 1; byte < 256; byte++)
		name[byte - 1] = (char)(byte == '/' ? '_' : byte);

	char *escaped = request_escape(name);
	char *target = alloc_printf("/secret/recordings/%s/report", escaped);
	struct request_head head = { .method = "GET", .target = target, .host = "dut" };

	assert_int_equal(request_parse(&request, &head, &beyond, &err), 0);
	assert_string_equal(request.subject, name);
	request_free(&request);
	free(target);
	free(escaped);
}

static void values_cannot_become_options_and_the_command_comes_last(void **state)
{
	static const char body[] =
		"{\"command\": [\"-a\"], \"ssh\": [\"a\", \"-o x\"], \"sudo\": true,"
		" \"all\": false, \"pid\": 4194304}";
	static const char *const words[] = { "--ssh=a",	      "--ssh=-o x", "--sudo",
					     "--pid=4194304", "--",	    "-a" };
	struct order order;
	struct error err;

	(void)state;
	assert_int_equal(order_parse(&order, body, strlen(body), &err), 0);
	assert_int_equal(order.words.count, LENGTH(words));
	for (size_t i = 0; i < LENGTH(words); i++)
		assert_string_equal(order.words.items[i], words[i]);
	order_free(&order);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(beyond_loopback_any_address_is_ours_but_no_other_name),
		cmocka_unit_test(a_target_cut_within_its_token_is_refused),
		cmocka_unit_test(a_name_of_any_bytes_comes_back_from_its_path),
		cmocka_unit_test(values_cannot_become_options_and_the_command_comes_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
