#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/aim.h"
#include "cli/remote.h"
#include "live/feed.h"
#include "present/top/frame.h"
#include "present/top/screen.h"
#include "serve/exporter.h"

/* A NIC's verdict takes 2 s of counts, and some drivers give theirs only once a second. */
#define DEFAULT_WINDOW_NS (3 * NS_PER_S)
#define LONGEST_S 60
#define STUCK_READER_NS NS_PER_S

enum {
	OPTION_PROMETHEUS = OPTION_AFTER_AIM,
};

struct settings {
	struct aim aim;
	struct session session;
	struct feed_pace pace;
	long count;	     /* 0 for no limit */
	double duration_s;   /* likewise */
	const char *address; /* to serve metrics on, in place of drawing */
	struct listener listener;
};

/* What the thread that draws has, and how it fared. */
struct viewer {
	const struct settings *settings;
	struct feed *feed;
	struct exporter *exporter;
	_Atomic bool has_screen;
	int rc;
	struct error err;
};

static int take_ticks(const char *option, const char *value, uint64_t *ns, struct error *err)
{
	double span_s;
	int rc = cli_seconds(option, value, &span_s, err);

	if (rc < 0)
		return rc;
	*ns = llround(span_s / seconds(TICK_NS)) * TICK_NS;
	if (span_s >= seconds(TICK_NS) && span_s <= LONGEST_S)
		return 0;
	return error_set(err, EINVAL, "%s takes from %g to %d seconds, not '%s'", option,
			 seconds(TICK_NS), LONGEST_S, value);
}

static int take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'i':
		return take_ticks("-i", value, &settings->pace.interval_ns, err);
	case 'w':
		return take_ticks("-w", value, &settings->pace.window_ns, err);
	case 'n':
		return cli_integer("-n", value, 1, INT_MAX, &settings->count, err);
	case 'd':
		return cli_duration(value, &settings->duration_s, err);
	case OPTION_PROMETHEUS:
		settings->address = value;
		settings->pace.with_news = true;
		return 0;
	default:
		return aim_take_option(&settings->aim, key, value, err);
	}
}

static bool is_last(const struct settings *settings, long shown, const struct run *run)
{
	return shown == settings->count ||
	       (settings->duration_s > 0 &&
		seconds(run->from_ns + run->duration_ns) >= settings->duration_s);
}

/* Returns 1 to go on. A reader that has had enough is no failure. */
static int print_look(const struct look *look, struct error *err)
{
	frame_print(stdout, &look->report, &look->verdict);
	if (fflush(stdout) == 0)
		return 1;
	return errno == EPIPE ? 0 : error_errno(err, "cannot write the view");
}

/* These handlers, ncurses' among them, must run only on the thread that draws. */
static void mask_terminal_signals(int how)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGQUIT);
	pthread_sigmask(how, &signals, NULL);
}

/* Ctrl-\ would otherwise leave the terminal with no echo and no cursor. */
static void quit(int signal)
{
	(void)signal;
	feed_stop();
}

static void *view(void *context)
{
	struct viewer *viewer = context;
	struct screen *screen = viewer->exporter ? NULL : screen_open();
	struct look look = { 0 };
	bool is_done = false;
	int rc = 1;

	viewer->has_screen = screen != NULL;
	sigaction(SIGQUIT, &(struct sigaction){ .sa_handler = quit, .sa_flags = SA_RESTART }, NULL);
	mask_terminal_signals(SIG_UNBLOCK);
	for (long shown = 1; rc > 0 && !is_done; shown++) {
		if (screen && !screen_wait(screen, feed_fd(viewer->feed)))
			break;
		rc = feed_take(viewer->feed, &look, &viewer->err);
		if (rc <= 0)
			break;
		is_done = is_last(viewer->settings, shown, &look.report.run);
		if (screen)
			screen_show(screen, &look.report, &look.verdict);
		else if (viewer->exporter)
			rc = exporter_publish(viewer->exporter, &look, &viewer->err) ?: 1;
		else
			rc = print_look(&look, &viewer->err);
	}
	feed_stop();
	if (screen)
		screen_close(screen);
	/* Or the last refresh would vanish with the screen, unread. */
	if (screen && is_done)
		rc = print_look(&look, &viewer->err);
	look_free(&look);
	viewer->rc = MIN(rc, 0);
	return NULL;
}

/* The target is disarmed by now, so a pipe that nobody reads is not worth waiting for. */
static void await_viewer(pthread_t thread, const struct viewer *viewer)
{
	struct timespec deadline = clock_timespec(clock_read_ns(CLOCK_REALTIME) + STUCK_READER_NS);

	if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
		return;
	if (!viewer->has_screen)
		_exit(EXIT_SUCCESS);
	pthread_join(thread, NULL);
}

static int show_feed(struct viewer *viewer, struct error *err)
{
	pthread_t thread;
	int code = pthread_create(&thread, NULL, view, viewer);

	if (code)
		return error_set(err, code, "cannot start the thread that draws: %s",
				 strerror(code));

	int rc = feed_run(viewer->feed, err);

	await_viewer(thread, viewer);
	if (feed_target_ended(viewer->feed))
		cli_say("the program has ended");
	if (viewer->rc < 0)
		*err = viewer->err;
	return viewer->rc ?: rc;
}

static int start_serving(struct viewer *viewer, struct error *err)
{
	const struct listener *listener = &viewer->settings->listener;
	int rc = exporter_open(&viewer->exporter, listener, err);

	if (rc == 0)
		cli_say("serving %s/metrics", listener->origin);
	return rc;
}

static int watch_target(struct settings *settings, struct error *err)
{
	struct viewer viewer = { .settings = settings };
	struct session *session = &settings->session;

	setlocale(LC_CTYPE, "");
	mask_terminal_signals(SIG_BLOCK);

	int rc = session->hosts.count
			 ? remote_connect(session, err)
				   ?: feed_open_remote(&viewer.feed, session, err)
			 : feed_open(&viewer.feed, &settings->aim.request, settings->pace, err);

	if (rc == 0 && settings->listener.origin)
		rc = start_serving(&viewer, err);
	if (rc == 0)
		rc = remote_records_fd ? feed_run(viewer.feed, err) : show_feed(&viewer, err);
	exporter_close(viewer.exporter);
	feed_close(viewer.feed);
	return rc;
}

static int list_programs(struct session *session, struct error *err)
{
	struct look look = { 0 };

	if (remote_records_fd)
		return programs_stream(remote_records_fd, err);

	int rc = session->hosts.count ? remote_describe(session, &look.reader, err)
				      : programs_describe(&look.reader, err);

	rc = rc ?: report_build(&look.report, look.reader, &(struct selection){ 0 }, err);
	if (rc == 0)
		frame_print_programs(stdout, &look.report);
	look_free(&look);
	return rc ?: cli_finish_output(stdout, "the list", err);
}

/* Before the target is touched, and on this host even with --ssh. */
static int open_listener(struct settings *settings, struct error *err)
{
	int rc = listener_open(&settings->listener, "--prometheus", settings->address, err);

	if (rc == -EINVAL)
		cli_usage_error(&top_command, "%s", err->message);
	return rc;
}

static int run(int argc, char **argv)
{
	struct settings settings = { aim_new(), .pace.interval_ns = NS_PER_S, .listener.fd = -1 };
	struct feed_pace *pace = &settings.pace;
	struct error err;
	int first =
		remote_parse(&top_command, argc, argv, take_option, &settings, &settings.session);

	if (first < argc)
		cli_usage_error(&top_command, "top takes only options, such as -p PID, not '%s'",
				argv[first]);
	if (settings.aim.targets > 1)
		cli_usage_error(&top_command, "give only one target: -p PID, -C CPUS or -a");
	pace->window_ns = pace->window_ns ?: MAX(pace->interval_ns, DEFAULT_WINDOW_NS);

	settings.aim.request.stream_fd = remote_records_fd;

	bool has_target = settings.aim.targets || settings.aim.request.options.nics.count;
	int rc = settings.session.hosts.count ? 0 : aim_settle(&settings.aim, &err);

	if (settings.address && !has_target)
		cli_usage_error(&top_command,
				"--prometheus needs a target: -p PID, -C CPUS, -a or --nic IFACE");
	if (rc == 0 && settings.address && !remote_records_fd)
		rc = open_listener(&settings, &err);
	if (rc == 0)
		rc = has_target ? watch_target(&settings, &err)
				: list_programs(&settings.session, &err);
	if (rc < 0)
		cli_print_error(&err);
	listener_close(&settings.listener);
	aim_free(&settings.aim);
	session_free(&settings.session);
	return rc ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ 'p', "pid", "PID", "watch a running process and its children (repeatable)" },
	{ 'C', "cpus", "CPUS", "watch whatever runs on these CPUs, such as 2-5,8" },
	{ 'a', "all", NULL, "watch the whole system" },
	{ OPTION_NIC, "nic", "IFACE", "watch a NIC, its NAPI polls and XDP (repeatable)" },
	{ 'i', "interval", "SECONDS", "time between refreshes; 1 by default" },
	{ 'w', "window", "SECONDS", "time that each covers; by default 3, or the interval" },
	{ 'n', "count", "COUNT", "stop after this many refreshes" },
	{ 'd', "duration", "SECONDS", "stop after this long" },
	{ OPTION_PROMETHEUS, "prometheus", "ADDRESS", "serve metrics there in place of drawing" },
	{ 'F', "frequency", "HZ", "samples a second; 0 turns sampling off" },
	{ OPTION_NO_PROBES, "no-probes", NULL, "never write into the target" },
	{ OPTION_PROBES, "probes", NULL, "with -a or -C, also count the polls of DPDK programs" },
	REMOTE_OPTIONS,
	SYMBOLS_OPTION,
	{ 0 },
};

const struct command top_command = {
	.name = "top",
	.summary = "watch the load, rates and verdict live; alone, list DPDK programs",
	.usage = "[OPTIONS] [-p PID | -C CPUS | -a] [--nic IFACE]",
	.options = options,
	.examples = "  whystall top\n"
		    "  whystall top -p \"$(pidof dpdk-testpmd)\"\n"
		    "  whystall top --prometheus 0.0.0.0:19577 --nic eth0\n"
		    "  whystall top --nic eth0 -i 10 -n 6 >minute.txt\n",
	.usage_status = EXIT_USAGE,
	.run = run,
	.details =
		"Measures as record does and saves nothing. Each refresh judges the last seconds.\n"
		"On a terminal, q quits and r shows the whole report. Into a pipe or a file, each\n"
		"refresh is printed below the last.\n",
};
