/* What `whystall check` prints. */
#include "present/text_parts.h"

#define FINDING_INDENT 11

static void write_machine(struct page *page)
{
	const struct machine_record *machine = &page->report->machine;

	terminal_paragraph(&page->terminal, STYLE_DIM, 0,
			   page_printf(page, "whystall: %s, CPUs %s, Linux %s%s",
				       machine->cpu_model, machine->online_cpus, machine->kernel,
				       machine->virtual_machine ? ", in a virtual machine" : ""));
}

void text_audit_finding(struct terminal *terminal, const struct finding *finding)
{
	terminal_put(terminal, finding->severity == SEVERITY_INFO ? STYLE_PLAIN : STYLE_WARNING,
		     terminal_printf(terminal, "  %s", severity_name(finding->severity)));
	terminal_paragraph(terminal, STYLE_PLAIN, FINDING_INDENT, finding->summary);
	terminal_paragraph(terminal, STYLE_BOLD, FINDING_INDENT, finding->advice);
}

static void write_audit(struct page *page)
{
	struct terminal *terminal = &page->terminal;
	bool has_nics = text_pci_tree(page);
	bool has_pollers = text_poller_cpus(page);

	terminal_heading(terminal, "Audit", NULL);
	array_each(finding, &page->verdict->findings)
		text_audit_finding(terminal, *finding);
	if (page->verdict->findings.count)
		return;
	terminal_put(terminal, STYLE_PLAIN,
		     has_nics || has_pollers ? "  No fault was found in what could be read."
					     : "  There is no PCI NIC or polling thread to audit.");
	terminal_end_line(terminal);
}

void text_check_write(FILE *out, const struct report *report, const struct verdict *audit)
{
	struct page page = { .report = report, .verdict = audit, .full = true };

	terminal_init(&page.terminal, out);
	write_machine(&page);
	text_abilities(&page);
	text_census(&page);
	write_audit(&page);
	text_unavailable(&page);
	terminal_free(&page.terminal);
}
