/*
 * Deals a command line out to its hosts. Options before the first --ssh are for all of them. Any
 * other is for the hosts named last, where several --ssh in a row count as named together.
 */
#include <errno.h>

#include "cli/remote.h"

struct given {
	const struct cli_option *option;
	const char *value;
	size_t first_host, end_host;
};

struct dealer {
	const struct command *command;
	option_handler *handle;
	void *context;
	struct session *session;
	ARRAY(struct given) options;
	size_t first_named; /* of the hosts that were named last */
	bool follows_host;
};

static int add_host(struct dealer *dealer, const char *name, struct error *err)
{
	struct session *session = dealer->session;

	if (!*name || *name == '-' || strstr(name, "@-") || name[strcspn(name, " \t\n")])
		return error_set(err, EINVAL,
				 "--ssh takes [USER@]HOST, not '%s'; ssh's own options go in "
				 "~/.ssh/config",
				 name);
	if (session->hosts.count == MOST_HOSTS)
		return error_set(err, EINVAL, "--ssh takes at most %d hosts", MOST_HOSTS);
	array_each(host, &session->hosts)
		if (strcmp(host->request.host, name) == 0)
			return error_set(err, EINVAL, "--ssh %s is given twice", name);
	if (!dealer->follows_host)
		dealer->first_named = session->hosts.count;
	array_push(&session->hosts)->request.host = name;
	dealer->follows_host = true;
	return 0;
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct dealer *dealer = context;
	size_t named = dealer->session->hosts.count;
	const struct cli_option *option = cli_find_option(dealer->command, key);
	bool is_for_all = !named || key == 'd' || strcmp(option->name, "keep") == 0;

	if (key == OPTION_SSH)
		return add_host(dealer, value, err);
	dealer->follows_host = false;
	*array_push(&dealer->options) =
		(struct given){ option, value, is_for_all ? 0 : dealer->first_named,
				is_for_all ? SIZE_MAX : named };
	return key > OPTION_SSH ? 0 : dealer->handle(dealer->context, key, value, err);
}

static void add_word(struct session_host *host, const char *text)
{
	array_push(&host->words)->text = text;
}

static void give_option(struct session *session, struct session_host *host,
			const struct given *given)
{
	const struct cli_option *option = given->option;

	host->request.sudo |= option->key == OPTION_SUDO;
	host->times_calls |= strcmp(option->name, "call") == 0;
	if (option->key == OPTION_COLLECTOR)
		host->request.collector = given->value;
	if (option->key > OPTION_SSH)
		return;
	add_word(host, arena_printf(&session->strings, "--%s", option->name));
	if (given->value)
		*array_push(&host->words) =
			(struct host_word){ given->value, strcmp(option->name, "metrics") == 0 };
}

static void give_options(struct dealer *dealer, size_t index)
{
	struct session_host *host = &dealer->session->hosts.items[index];

	add_word(host, host->request.host);
	add_word(host, dealer->command->name);
	array_each(given, &dealer->options)
		if (given->first_host <= index && index < given->end_host)
			give_option(dealer->session, host, given);
}

/* A program is launched on the hosts that were named last, and the first of them gets our input. */
static void deal(struct dealer *dealer, char **program)
{
	struct session *session = dealer->session;

	for (size_t i = 0; i < session->hosts.count; i++) {
		struct session_host *host = &session->hosts.items[i];

		give_options(dealer, i);
		host->launches = *program && i >= dealer->first_named;
		host->reads_input = *program && i == dealer->first_named;
		if (host->launches)
			add_word(host, "--");
		for (char **word = program; host->launches && *word; word++)
			add_word(host, *word);
	}
}

static void shelve_symbols(const struct dealer *dealer)
{
	struct error err;

	dealer->session->shelf = debug_shelf_new();
	array_each(given, &dealer->options) {
		if (given->option->key != OPTION_SYMBOLS ||
		    debug_shelf_add(dealer->session->shelf, given->value, &err) == 0)
			continue;
		cli_print_error(&err);
		exit(dealer->command->usage_status);
	}
}

int remote_parse(const struct command *command, int argc, char **argv, option_handler *handle,
		 void *context, struct session *session)
{
	struct dealer dealer = { command, handle, context, .session = session };
	int first = cli_parse(command, argc, argv, take_option, &dealer);

	array_each(given, &dealer.options)
		if (!session->hosts.count && given->option->key > OPTION_SSH)
			cli_usage_error(command, "--%s needs --ssh HOST", given->option->name);
	if (session->hosts.count > 1 && command != &record_command)
		cli_usage_error(command, "%s takes one --ssh; only record takes several",
				command->name);
	if (session->hosts.count) {
		deal(&dealer, argv + first);
		shelve_symbols(&dealer);
	}
	array_free(&dealer.options);
	return first;
}
