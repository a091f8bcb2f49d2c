#include "cli/aim.h"

#include "base/cpus.h"

#define MAX_SAMPLE_HZ 1000000

struct aim aim_new(void)
{
	return (struct aim){ .request = { .kind = TARGET_COMMAND,
					  .options.sample_hz = SAMPLE_HZ_AUTOMATIC,
					  .options.topdown_level = TOPDOWN_AUTOMATIC } };
}

static void add_pid(struct record_request *request, pid_t pid)
{
	array_each(known, &request->more_pids)
		if (*known == pid)
			return;
	if (!request->pid)
		request->pid = pid;
	else if (pid != request->pid)
		*array_push(&request->more_pids) = pid;
}

/* Spaces and lines part them too, as in what pidof and pgrep print. */
static int take_pids(struct record_request *request, const char *value, struct error *err)
{
	char *list = alloc_string(value), *rest = list;
	pid_t pid;
	int rc = 0;

	for (const char *word; rc == 0 && (word = strsep(&rest, ", \n"));) {
		rc = cli_pid(*word ? word : value, &pid, err);
		if (rc == 0)
			add_pid(request, pid);
	}
	free(list);
	return rc;
}

int aim_take_option(struct aim *aim, int key, const char *value, struct error *err)
{
	struct record_request *request = &aim->request;
	long number = 0;
	int rc = 0;

	aim->targets += (key == 'p' && !request->pid) || key == 'C' || key == 'a';
	switch (key) {
	case 'F':
		rc = cli_integer("-F", value, 0, MAX_SAMPLE_HZ, &number, err);
		request->options.sample_hz = (int)number;
		break;
	case 'p':
		request->kind = TARGET_PROCESS;
		return take_pids(request, value, err);
	case 'C':
		request->kind = TARGET_CPUS;
		return cpus_parse(&request->cpus, value, err);
	case 'a':
		request->kind = TARGET_SYSTEM;
		break;
	case OPTION_NIC:
		*array_push(&request->options.nics) = value;
		break;
	default:
		request->options.probes = key == OPTION_PROBES;
		aim->probes_chosen = true;
	}
	return rc;
}

/* --nic alone means the CPUs that serve its queues. */
static int aim_at_nics(struct aim *aim, struct error *err)
{
	const name_list *labels = &aim->request.options.nics;
	interface_list nics = { 0 };
	int rc = interfaces_open(&nics, labels->items, labels->count, 0, err)
			 ?: interfaces_cpus(&nics, &aim->request.cpus, err);

	interfaces_free(&nics);
	aim->request.kind = TARGET_CPUS;
	aim->targets = 1;
	return rc;
}

int aim_settle(struct aim *aim, struct error *err)
{
	struct record_request *request = &aim->request;
	int rc = !aim->targets && request->options.nics.count ? aim_at_nics(aim, err) : 0;

	/* Nobody expects a look at a machine to write into the programs on it. */
	if (!aim->probes_chosen)
		request->options.probes =
			request->kind == TARGET_COMMAND || request->kind == TARGET_PROCESS;
	return rc;
}

void aim_free(struct aim *aim)
{
	struct record_request *request = &aim->request;

	array_free(&request->more_pids);
	array_free(&request->options.calls);
	array_free(&request->options.events);
	array_free(&request->options.sample_events);
	array_free(&request->options.metric_paths);
	array_free(&request->options.metrics);
	array_free(&request->options.nics);
}
