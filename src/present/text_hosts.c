/* Several hosts: who was recorded when, their figures side by side in time, then each in turn. */
#include "present/text_parts.h"

static const char *name_of(const struct judged_host *host)
{
	return host->report.run.host.name ?: "?";
}

static void write_hosts(struct terminal *terminal, const struct hosts *hosts)
{
	struct grid grid = { .alignment = "nrrll" };

	terminal_heading(terminal, "Hosts",
			 "on one timeline, where a host's times may be off by its clock error");
	grid_row(&grid, "host", "time", "clock error", "verdict", "of");
	array_each(host, hosts) {
		const struct run *run = &host->report.run;

		grid_row(&grid, name_of(host),
			 terminal_printf(terminal, "%.3f to %.3f s", seconds(run->from_ns),
					 seconds(run->from_ns + run->duration_ns)),
			 terminal_printf(terminal, "+/- %s",
					 units_time(run->host.clock_error_ns).text),
			 limit_name(host->verdict.decisive->limit), run->command);
	}
	grid_print(&grid, terminal);
}

static void write_steps(struct terminal *terminal, const struct hosts *hosts)
{
	struct grid grid = { .alignment = "rnrrrr" };

	terminal_heading(terminal, "Timeline", NULL);
	grid_row(&grid, "from", "host", "rx", "lost", "slow calls", "CPUs");
	for (size_t step = 0; step < hosts->steps; step++) {
		array_each(host, hosts) {
			const struct throughput *figures = &host->steps[step];

			grid_row(&grid,
				 host == hosts->items
					 ? terminal_printf(terminal, "%.2f s",
							   seconds(hosts_step_start(hosts, step)))
					 : "",
				 name_of(host), units_scaled(figures->rx_pps, "pps").text,
				 units_scaled(figures->lost_pps, "pps").text,
				 units_scaled(figures->slow_calls_per_s, "/s").text,
				 isnan(figures->cpus)
					 ? "-"
					 : terminal_printf(terminal, "%.2f", figures->cpus));
		}
	}
	grid_print(&grid, terminal);
}

void text_hosts_write(FILE *out, const struct hosts *hosts, enum detail detail)
{
	struct terminal terminal;

	terminal_init(&terminal, out);
	terminal_put(&terminal, STYLE_DIM,
		     terminal_printf(&terminal, "whystall: %s on %zu host%s",
				     units_time(hosts->to_ns - hosts->from_ns).text, hosts->count,
				     hosts->count == 1 ? "" : "s"));
	terminal_end_line(&terminal);
	write_hosts(&terminal, hosts);
	if (hosts->steps)
		write_steps(&terminal, hosts);
	array_each(host, hosts) {
		terminal_heading(&terminal, terminal_printf(&terminal, "== %s ==", name_of(host)),
				 NULL);
		text_report_write(out, &host->report, &host->verdict, detail);
	}
	terminal_free(&terminal);
}
