#include "serve/request.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#define MOST_SECONDS 1e9

/* A * stands for the subject. */
static const struct {
	const char *method;
	const char *path;
} routes[] = {
	[ROUTE_PAGE] = { "GET", "" },
	[ROUTE_RECORDINGS] = { "GET", "recordings" },
	[ROUTE_REPORT] = { "GET", "recordings/*/report" },
	[ROUTE_DATA] = { "GET", "recordings/*/data" },
	[ROUTE_PROCESSES] = { "GET", "processes" },
	[ROUTE_JOBS] = { "GET", "jobs" },
	[ROUTE_START] = { "POST", "jobs" },
	[ROUTE_STOP] = { "POST", "jobs/*/stop" },
};

bool request_split_address(char *address, char **host, char **port)
{
	bool is_bracketed = *address == '[';
	char *end = strchrnul(address, is_bracketed ? ']' : ':');
	char *rest = end + (is_bracketed && *end);

	if ((is_bracketed && !*end) || (*rest && *rest != ':'))
		return false;
	*host = address + is_bracketed;
	*port = rest + (*rest == ':');
	*end = '\0';
	return !(*port)[strspn(*port, "0123456789")];
}

bool request_is_loopback(const char *host)
{
	struct in_addr v4;
	struct in6_addr v6;

	if (inet_pton(AF_INET, host, &v4) == 1)
		return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

/*
 * A foreign site can point a name of its own at us, but not an address. Any port will do, since a
 * tunnel changes it.
 */
static bool is_our_host(const char *host, const struct access *access)
{
	struct in6_addr any;

	if (inet_pton(strchr(host, ':') ? AF_INET6 : AF_INET, host, &any) == 1)
		return !access->is_loopback || request_is_loopback(host);
	for (size_t i = 0; i < LENGTH(access->names); i++)
		if (access->names[i] && strcasecmp(host, access->names[i]) == 0)
			return true;
	return strcasecmp(host, "localhost") == 0;
}

/* Takes as long wherever the two differ. */
static bool has_token(const char *target, const char *token)
{
	size_t length = strlen(token);
	unsigned difference = 0;

	if (*target++ != '/' || strcspn(target, "/") != length)
		return false;
	for (size_t i = 0; i < length; i++)
		difference |= (unsigned char)(target[i] ^ token[i]);
	return !difference && target[length] == '/';
}

static int check_access(const struct request_head *head, const struct access *access,
			struct error *err)
{
	static const char scheme[] = "http://";
	char *address = alloc_string(head->host ?: ""), *host, *port;
	bool is_ours = request_split_address(address, &host, &port) && is_our_host(host, access);

	free(address);
	if (!head->host || !is_ours)
		error_set(err, EACCES, "the Host header does not name this server");
	else if (head->origin && (strncmp(head->origin, scheme, strlen(scheme)) != 0 ||
				  strcasecmp(head->origin + strlen(scheme), head->host) != 0))
		error_set(err, EACCES, "the request comes from another origin");
	else if (!has_token(head->target, access->token))
		error_set(err, EACCES, "the token is missing or wrong");
	else
		return 0;
	error_remedy(err, "use the whole address that 'whystall serve' printed, to its last /");
	return -EACCES;
}

/* In place, and only once. */
static int unescape(char *text, struct error *err)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		if (*in != '%') {
			*out++ = *in;
			continue;
		}
		if (!isxdigit((unsigned char)in[1]) || !isxdigit((unsigned char)in[2]) ||
		    (in[1] == '0' && in[2] == '0'))
			return error_set(err, EINVAL,
					 "a %% in the address stands for no character");
		*out++ = (char)strtoul((char[]){ in[1], in[2], '\0' }, NULL, 16);
		in += 2;
	}
	*out = '\0';
	return 0;
}

char *request_escape(const char *name)
{
	char *escaped = alloc_zeroed(strlen(name) + 1, strlen("%00")), *out = escaped;

	for (const unsigned char *in = (const unsigned char *)name; *in; in++)
		out += sprintf(out, isalnum(*in) || strchr("-._", *in) ? "%c" : "%%%02X", *in);
	return escaped;
}

static bool matches(const char *path, const char *pattern)
{
	size_t before = strcspn(pattern, "*");

	if (!pattern[before])
		return strcmp(path, pattern) == 0;
	return strncmp(path, pattern, before) == 0 &&
	       strcmp(strchrnul(path + before, '/'), pattern + before + 1) == 0;
}

static int find_route(enum route *route, const char *method, const char *path, struct error *err)
{
	bool is_known = false;

	for (*route = 0; *route < LENGTH(routes); ++*route) {
		if (!matches(path, routes[*route].path))
			continue;
		if (strcmp(method, routes[*route].method) == 0)
			return 0;
		is_known = true;
	}
	return is_known ? error_set(err, ENOSYS, "this address does not take that method")
			: error_set(err, ENOENT, "there is nothing at this address");
}

static int take_subject(struct request *request, char *path, struct error *err)
{
	const char *pattern = routes[request->route].path, *star = strchr(pattern, '*');

	if (!star)
		return 0;

	char *subject = path + (star - pattern);

	*strchrnul(subject, '/') = '\0';
	request->subject = subject;

	int rc = unescape(subject, err);
	if (rc == 0 && (strchr(subject, '/') || strcmp(subject, "..") == 0))
		return error_set(err, EACCES, "nothing outside the folder is served");
	return rc;
}

static int take_moment(struct selection *selection, const char *key, const char *value,
		       struct error *err)
{
	bool is_end = strcmp(key, "to") == 0;
	char *end;
	double moment_s = strtod(value, &end);

	if (end == value || *end || !(moment_s >= 0 && moment_s <= MOST_SECONDS))
		return error_set(err, EINVAL, "%s takes a number of seconds, not '%s'", key, value);
	*(is_end ? &selection->to_s : &selection->from_s) = moment_s;
	if ((is_end || selection->to_s > 0) && selection->to_s <= selection->from_s)
		return error_set(err, EINVAL, "to must be later than from");
	return 0;
}

static int take_parameter(struct selection *selection, char *text, struct error *err)
{
	char *value = text;
	const char *key = strsep(&value, "=");

	if (!value)
		return error_set(err, EINVAL, "'%s' in the query has no value", key);
	for (char *plus = value; (plus = strchr(plus, '+'));)
		*plus = ' ';
	if (unescape(value, err) < 0)
		return -EINVAL;
	if (strcmp(key, "from") == 0 || strcmp(key, "to") == 0)
		return take_moment(selection, key, value, err);
	if (strcmp(key, "host") == 0)
		selection->host = value;
	else if (strcmp(key, "thread") == 0)
		*array_push(&selection->threads) = value;
	else
		return error_set(err, EINVAL,
				 "the query takes from=, to=, thread= and host=, not '%s'", key);
	return 0;
}

int request_parse(struct request *request, const struct request_head *head,
		  const struct access *access, struct error *err)
{
	*request = (struct request){ 0 };

	int rc = check_access(head, access, err);
	if (rc < 0)
		return rc;
	if (strtoull(head->content_length ?: "0", NULL, 10) > REQUEST_MOST_BODY_BYTES)
		return error_set(err, EMSGSIZE, "a request may hold %d bytes at most",
				 REQUEST_MOST_BODY_BYTES);

	char *query = request->text = alloc_string(strchr(head->target + 1, '/') + 1);
	char *path = strsep(&query, "?");

	rc = find_route(&request->route, head->method, path, err)
		     ?: take_subject(request, path, err);
	if (!request_is_analysis(request))
		return rc;
	while (rc == 0 && query && *query)
		rc = take_parameter(&request->selection, strsep(&query, "&"), err);
	return rc;
}

void request_free(struct request *request)
{
	array_free(&request->selection.threads);
	free(request->text);
}
