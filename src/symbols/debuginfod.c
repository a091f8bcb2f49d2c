/*
 * A query tells the server which program is being profiled, so it is made only on request. Some
 * distributions fill DEBUGINFOD_URLS from /etc/debuginfod at login, and that is nobody's request.
 * The library is loaded only then: it brings in curl and TLS, which would slow every start.
 */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"

/* For a whole recording. Samples queue up meanwhile. */
#define MAX_WAIT_NS (5 * NS_PER_S)
#define SPACES " \t\n"

static void *library;

#define CALL(function, ...) ((typeof(function) *)dlsym(library, #function))(__VA_ARGS__)

static bool lists_word(char *text, const char *word)
{
	for (const char *listed; (listed = strsep(&text, SPACES));) {
		if (strcmp(listed, word) == 0)
			return true;
	}
	return false;
}

static bool is_system_default(const char *url)
{
	char text[4096];
	glob_t files = { 0 };
	bool found = false;

	glob("/etc/debuginfod/*.urls", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && !found; i++)
		found = file_read(text, sizeof(text), "%s", files.gl_pathv[i]) > 0 &&
			lists_word(text, url);
	globfree(&files);
	return found;
}

static bool user_asked(void)
{
	const char *setting = getenv(DEBUGINFOD_URLS_ENV_VAR);
	const char *consent = getenv("WHYSTALL_DEBUGINFOD");
	char *urls = alloc_string(setting ? setting : "");
	char *rest = urls;
	bool asked = false;

	for (const char *url; !asked && (url = strsep(&rest, SPACES));)
		asked = url[0] && (consent ? strcmp(consent, "1") == 0 : !is_system_default(url));
	free(urls);
	return asked;
}

static int is_overdue(debuginfod_client *client, long done __attribute__((unused)),
		      long total __attribute__((unused)))
{
	const struct debuginfod *debuginfod = CALL(debuginfod_get_user_data, client);

	return clock_now_ns() > debuginfod->deadline_ns;
}

static void start(struct debuginfod *debuginfod)
{
	debuginfod->started = true;
	if (!user_asked())
		return;
	library = dlopen("libdebuginfod.so.1", RTLD_NOW);
	if (!library || !dlsym(library, "debuginfod_set_user_data"))
		return;
	debuginfod->client = CALL(debuginfod_begin);
	if (!debuginfod->client)
		return;
	CALL(debuginfod_set_user_data, debuginfod->client, debuginfod);
	CALL(debuginfod_set_progressfn, debuginfod->client, is_overdue);
}

int debuginfod_fetch(struct debuginfod *debuginfod, const char *build_id)
{
	if (!debuginfod->started)
		start(debuginfod);
	if (!debuginfod->client || !build_id[0] || debuginfod->waited_ns >= MAX_WAIT_NS)
		return -1;

	uint64_t start_ns = clock_now_ns();
	debuginfod->deadline_ns = start_ns + MAX_WAIT_NS - debuginfod->waited_ns;
	int fd = CALL(debuginfod_find_debuginfo, debuginfod->client,
		      (const unsigned char *)build_id, 0, NULL);
	debuginfod->waited_ns += clock_now_ns() - start_ns;
	return fd;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
	if (debuginfod->client)
		CALL(debuginfod_end, debuginfod->client);
}
