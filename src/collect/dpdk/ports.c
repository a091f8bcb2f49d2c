/*
 * DPDK answers from a thread of its own and takes no lock on the port, so a driver could be asked
 * for its counters while the program frees its queues. That is done only to a stopped port, so
 * where the tables show which those are, they are not asked about.
 */
#include "collect/dpdk/ports.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/hash.h"
#include "collect/dpdk/telemetry.h"
#include "collect/dpdk/xstats.h"
#include "collect/pci/source.h"

#define WHAT "DPDK port counters"
#define MOST_PORTS 64
#define NAME_BYTES 64 /* RTE_ETH_NAME_MAX_LEN */
/* Each port's name, and each list of its counters, is kept for as long as the recording lasts. */
#define MOST_DESCRIPTIONS 1024
#define WAIT_NS (3 * NS_PER_MS)
#define LAST_WAIT_NS (500 * NS_PER_MS)
#define TRIES_PER_AGE 4
#define LONGEST_RETRY_NS (10 * NS_PER_S)

/* How often to ask when answering takes time from a poller. */
#define SPARING_INTERVAL_NS NS_PER_S

/* Extended statistics read hundreds of registers, or ask firmware: ever more seldom, up to this. */
#define XSTATS_INTERVAL_NS NS_PER_S
#define XSTATS_PER_AGE 2

enum question {
	GREETING,
	LIST,
	INFO,
	STATS,
	XSTATS,
	LINK,
	RX_QUEUE, /* these two came in DPDK 23.07; before, the answer is null */
	TX_QUEUE,
	QUESTION_COUNT
};

static const char *const commands[] = {
	[LIST] = "/ethdev/list",	 [INFO] = "/ethdev/info",
	[STATS] = "/ethdev/stats",	 [XSTATS] = "/ethdev/xstats",
	[LINK] = "/ethdev/link_status",	 [RX_QUEUE] = "/ethdev/rx_queue",
	[TX_QUEUE] = "/ethdev/tx_queue",
};

#define STAT(key, field)                                            \
	{                                                           \
		key, offsetof(struct dpdk_port_stats_record, field) \
	}

static const struct {
	const char *key;
	size_t offset;
} stats[] = {
	STAT("ipackets", rx_packets), STAT("ibytes", rx_bytes),
	STAT("opackets", tx_packets), STAT("obytes", tx_bytes),
	STAT("imissed", rx_missed),   STAT("ierrors", rx_errors),
	STAT("oerrors", tx_errors),   STAT("rx_nombuf", mbuf_failures),
};

struct port {
	bool listed;
	bool named;
	uint64_t read_ns; /* 0 until there is a baseline */
	uint64_t counts[LENGTH(stats)];
	struct xstats xstats;
	uint64_t xstats_due_ns;
	bool asked_of_link, asked_of_queues;
};

struct asked {
	enum question question;
	int port;
	uint64_t time_ns;
};

struct ports {
	struct collection *collection;
	pid_t pid;
	const struct memory *memory;
	const struct dpdk_tables *tables;
	struct telemetry telemetry;
	char version[64];
	uint64_t opened_ns;
	uint64_t due_ns; /* of the next try to connect */
	bool has_counted;
	struct error trouble; /* why not */

	/* Answers come in the order of the questions. */
	struct asked asked[QUESTION_COUNT * MOST_PORTS];
	size_t asked_count, answered_count;
	uint64_t round_ns; /* when the last round of questions began */
	uint64_t tick_ns;

	struct port ports[MOST_PORTS];
	struct table descriptions; /* their hashes */
};

static void note_description(struct ports *ports, uint64_t hash)
{
	table_get(&ports->descriptions, &hash, sizeof(hash), 0);
}

static void expect(struct ports *ports, enum question question, int port)
{
	ports->asked[ports->asked_count++] = (struct asked){ question, port, ports->tick_ns };
}

static void ask(struct ports *ports, enum question question, int port)
{
	char request[64];

	snprintf(request, sizeof(request), question == LIST ? "%s" : "%s,%d%s", commands[question],
		 port, question == RX_QUEUE || question == TX_QUEUE ? ",0" : "");
	if (telemetry_ask(&ports->telemetry, request))
		expect(ports, question, port);
}

static void forget(struct port *port, bool listed)
{
	xstats_free(&port->xstats);
	*port = (struct port){ .listed = listed };
}

static void ask_for_xstats(struct ports *ports, int number)
{
	struct port *port = &ports->ports[number];
	const struct xstats *xstats = &port->xstats;
	uint64_t age_ns = ports->tick_ns - MIN(ports->opened_ns, ports->tick_ns);

	port->xstats_due_ns = ports->tick_ns + MIN(age_ns / XSTATS_PER_AGE, XSTATS_INTERVAL_NS);
	ask(ports, XSTATS, number);
	/* A virtual device's speed is made up. */
	if (!xstats->driver || !*xstats->setup.pci_address)
		return;
	if (!port->asked_of_link || xstats->setup.flags & NIC_LINK_DOWN)
		ask(ports, LINK, number);
	port->asked_of_link = true;
	/* DPDK trusts a driver to name its queue's pool, so only well-known ones are asked. */
	if (port->asked_of_queues || nic_driver_is_generic(xstats->driver))
		return;
	ask(ports, RX_QUEUE, number);
	ask(ports, TX_QUEUE, number);
	port->asked_of_queues = true;
}

static void ask_about(struct ports *ports, int number)
{
	struct port *port = &ports->ports[number];

	if (dpdk_port_is_stopped(ports->tables, ports->memory, number)) {
		/* Its number may be another device's when it starts again. */
		forget(port, true);
		return;
	}
	if (!port->named)
		ask(ports, INFO, number);
	ask(ports, STATS, number);
	if (ports->tick_ns >= port->xstats_due_ns)
		ask_for_xstats(ports, number);
}

static void take_greeting(struct ports *ports, const json_t *greeting)
{
	const char *version = json_string_value(json_object_get(greeting, "version"));
	const char prefix[] = "DPDK ";

	if (version && strncmp(version, prefix, strlen(prefix)) == 0)
		version += strlen(prefix);
	snprintf(ports->version, sizeof(ports->version), "%s", version ? version : "");
}

static void take_list(struct ports *ports, const json_t *list)
{
	bool listed[MOST_PORTS] = { false };

	for (size_t i = 0; i < json_array_size(list); i++) {
		uint64_t number = json_integer_value(json_array_get(list, i));

		if (number < MOST_PORTS)
			listed[number] = true;
	}
	for (int number = 0; number < MOST_PORTS; number++) {
		struct port *port = &ports->ports[number];

		if (listed[number] == port->listed)
			continue;
		forget(port, listed[number]);
		if (port->listed)
			ask_about(ports, number);
	}
}

/* Telemetry does not name the driver, but a virtual device's name is its driver's and a number. */
static void take_info(struct ports *ports, int number, const json_t *info)
{
	const char *given = json_string_value(json_object_get(info, "name"));
	char name[NAME_BYTES], driver[NAME_BYTES] = "";

	/* Before DPDK 21.11 there is no answer, though there are extended statistics. */
	if (given)
		snprintf(name, sizeof(name), "%s", given);
	else
		snprintf(name, sizeof(name), "port %d", number);
	ports->ports[number].named = true;
	note_description(ports, hash_bytes(name, strlen(name)));

	if (strstr(name, "net_") == name)
		sscanf(name, "%63[a-z_]", driver);

	struct record record = {
		.type = RECORD_DPDK_PORT,
		.time_ns = ports->tick_ns,
		.dpdk_port = { ports->pid, number, name, driver },
	};

	if (given)
		writer_put(ports->collection->writer, &record);
	pci_want(ports->collection, name);
	xstats_take_info(&ports->ports[number].xstats, ports->collection->writer, &record.dpdk_port,
			 info);
}

static void take_stats(struct ports *ports, int number, uint64_t asked_ns, const json_t *answer)
{
	struct port *port = &ports->ports[number];
	struct record record = {
		.type = RECORD_DPDK_PORT_STATS,
		.time_ns = asked_ns,
		.span_ns = asked_ns - port->read_ns,
		.dpdk_port_stats = { .pid = ports->pid, .port = number },
	};
	bool comparable = port->read_ns && asked_ns > port->read_ns;

	if (!json_is_object(answer))
		return;
	for (size_t i = 0; i < LENGTH(stats); i++) {
		uint64_t count = json_integer_value(json_object_get(answer, stats[i].key));
		uint64_t grown = count - port->counts[i];

		/* After a reset there is no telling what the span held: this is a new baseline. */
		comparable = comparable && count >= port->counts[i];
		memcpy((char *)&record.dpdk_port_stats + stats[i].offset, &grown, sizeof(grown));
		port->counts[i] = count;
	}
	port->read_ns = asked_ns;
	if (!comparable)
		return;
	writer_put(ports->collection->writer, &record);
	ports->has_counted = true;
}

static void take(struct ports *ports, struct asked asked, const json_t *message)
{
	enum question question = asked.question;
	struct xstats *xstats = &ports->ports[asked.port].xstats;
	const json_t *answer =
		question == GREETING ? NULL : json_object_get(message, commands[question]);

	switch (question) {
	case GREETING:
		take_greeting(ports, message);
		break;
	case LIST:
		take_list(ports, answer);
		break;
	case INFO:
		take_info(ports, asked.port, answer);
		break;
	case STATS:
		take_stats(ports, asked.port, asked.time_ns, answer);
		break;
	case XSTATS:
		xstats_take_counters(xstats, answer, asked.time_ns);
		if (xstats->tally.layout)
			note_description(ports, xstats->tally.layout +
							hash_bytes(xstats->tally.nic,
								   strlen(xstats->tally.nic)));
		break;
	case LINK:
		xstats_take_link(xstats, answer);
		break;
	default:
		xstats_take_queue(xstats, answer, question == RX_QUEUE);
	}
}

/* Returns whether every question has now been answered. */
static bool take_answers(struct ports *ports, uint64_t deadline_ns)
{
	for (size_t *next = &ports->answered_count; *next < ports->asked_count; ++*next) {
		json_t *message;
		int result = telemetry_receive(&ports->telemetry, &message, deadline_ns);

		if (result == -EAGAIN)
			return false;
		if (result < 0) {
			telemetry_disconnect(&ports->telemetry);
			break;
		}
		take(ports, ports->asked[*next], message);
		json_decref(message);
	}
	ports->asked_count = ports->answered_count = 0;
	return ports->telemetry.fd >= 0;
}

static void try_to_connect(struct ports *ports, uint64_t now_ns)
{
	ports->due_ns = now_ns + MIN((now_ns - ports->opened_ns) / TRIES_PER_AGE, LONGEST_RETRY_NS);

	int result = telemetry_connect(&ports->telemetry, ports->pid, &ports->trouble);

	/* A process that we were not asked to watch is not to be bothered again. */
	if (result == -EADDRINUSE)
		ports->due_ns = UINT64_MAX;
	if (result < 0)
		return;
	error_set(&ports->trouble, ENODATA, "the telemetry socket gave no counters for any port");
	error_remedy(&ports->trouble, "record for longer, while the program has its ports started");
	ports->due_ns = now_ns;
	expect(ports, GREETING, 0);
}

static void give_up(struct ports *ports)
{
	telemetry_disconnect(&ports->telemetry);
	ports->due_ns = UINT64_MAX;
	ports->has_counted = false;
	error_set(&ports->trouble, E2BIG,
		  "they are no longer read, since the names of the ports or of their counters keep "
		  "changing");
}

static void converse(struct ports *ports, uint64_t now_ns)
{
	uint64_t deadline_ns = clock_now_ns() + WAIT_NS;

	if (ports->telemetry.fd < 0 && now_ns >= ports->due_ns)
		try_to_connect(ports, now_ns);
	if (!take_answers(ports, deadline_ns))
		return;
	if (table_count(&ports->descriptions) > MOST_DESCRIPTIONS) {
		give_up(ports);
		return;
	}

	bool harmless = telemetry_keep_off(&ports->telemetry, &ports->collection->polled_cpus);

	if (!harmless && ports->has_counted && now_ns < ports->round_ns + SPARING_INTERVAL_NS)
		return;
	/* All at once, so that a program that is slow to answer still gives a round each tick. */
	ports->round_ns = now_ns;
	for (int number = 0; number < MOST_PORTS; number++)
		if (ports->ports[number].listed)
			ask_about(ports, number);
	ask(ports, LIST, 0);
	take_answers(ports, deadline_ns);
}

static void explain(struct ports *ports)
{
	source_unavailable(ports->collection, WHAT, ports->pid,
			   ports->has_counted ? NULL : &ports->trouble);
}

void ports_tick(struct ports *ports, uint64_t now_ns)
{
	ports->tick_ns = now_ns;
	converse(ports, now_ns);
	explain(ports);
}

struct ports *ports_open(struct collection *collection, const struct memory *memory,
			 const struct dpdk_tables *tables)
{
	struct ports *ports = alloc_zeroed(1, sizeof(*ports));

	ports->collection = collection;
	ports->pid = memory->pid;
	ports->memory = memory;
	ports->tables = tables;
	ports->telemetry.fd = -1;
	ports->opened_ns = clock_now_ns();
	return ports;
}

void ports_leave_to(struct ports *ports, pid_t primary)
{
	ports->due_ns = UINT64_MAX;
	ports->has_counted = primary && target_has(ports->collection->target, primary);
	error_set(&ports->trouble, ENODATA,
		  "process %d is a secondary, and only a primary has a telemetry socket",
		  ports->pid);
	if (primary)
		error_remedy(&ports->trouble, "record its primary too: add -p %d", primary);
	else
		error_remedy(&ports->trouble, "record from where its primary can be seen too");
}

const char *ports_version(const struct ports *ports)
{
	return ports->version;
}

void ports_stop(struct ports *ports)
{
	for (int number = 0; number < MOST_PORTS; number++)
		ports->ports[number].xstats_due_ns = 0;
}

void ports_close(struct ports *ports)
{
	/* DPDK complains on the program's standard error of an answer that nobody takes. */
	take_answers(ports, clock_now_ns() + LAST_WAIT_NS);
	explain(ports);
	telemetry_disconnect(&ports->telemetry);
	for (int number = 0; number < MOST_PORTS; number++)
		xstats_free(&ports->ports[number].xstats);
	table_free(&ports->descriptions);
	free(ports);
}
