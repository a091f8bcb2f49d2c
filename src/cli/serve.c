#include <errno.h>

#include "cli/cli.h"
#include "serve/server.h"

enum {
	OPTION_LISTEN = CLI_LONG_ONLY
};

static int take_option(void *address, int key, const char *value, struct error *err)
{
	(void)key;
	(void)err;
	*(const char **)address = value;
	return 0;
}

static int serve(const struct listener *listener, const struct folder *folder, struct error *err)
{
	struct server *server;
	int rc = server_open(&server, listener, folder, err);

	if (rc < 0)
		return rc;
	if (!listener->access.is_loopback)
		cli_say("other machines can connect, and nothing is encrypted: whoever sees the "
			"address can %s",
			folder->only ? "read the recording" : "run commands as you");
	cli_say("serving %s%s%s until Ctrl-C; open this address, and keep it to yourself:",
		folder->path, folder->only ? "/" : "", folder->only ?: "");
	puts(listener->url);
	fflush(stdout);

	size_t running = server_run(server);

	if (running)
		cli_say("ending %zu recording%s; another Ctrl-C skips a wait", running,
			running == 1 ? "" : "s");
	server_close(server);
	return 0;
}

static int run(int argc, char **argv)
{
	const char *address = "";
	struct listener listener;
	struct folder folder;
	struct error err;
	int first = cli_parse(&serve_command, argc, argv, take_option, (void *)&address);

	if (argc - first > 1)
		cli_usage_error(&serve_command,
				"give one recording, or the folder that holds them");

	int rc = listener_open(&listener, "--listen", address, &err);
	int failure = rc == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;

	if (rc == 0) {
		rc = folder_open(&folder, argv[first] ?: ".", &err)
			     ?: serve(&listener, &folder, &err);
		folder_close(&folder);
	}
	if (rc < 0)
		cli_print_error(&err);
	listener_close(&listener);
	return rc < 0 ? failure : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ OPTION_LISTEN, "listen", "ADDRESS",
	  "HOST:PORT or either; loopback and any port by default" },
	{ 0 },
};

const struct command serve_command = {
	.name = "serve",
	.summary = "browse, follow and make recordings in a web page",
	.usage = "[--listen ADDRESS] [FILE | FOLDER]",
	.options = options,
	.examples = "  whystall serve\n"
		    "  whystall serve run.why\n"
		    "  whystall serve --listen 8080 ~/recordings\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Prints an address to open in a browser. That holds a secret, and whoever has it\n"
		"can read the recordings and make more. By default it listens on loopback.\n",
};
