#include "analyze/setup.h"
#include "present/json_parts.h"

static void put_cpu(json_t *object, const struct setup *setup, const struct cpu_setup *cpu)
{
	put_flag(object, "isolated", CPU_ISSET(cpu->is.cpu, &setup->isolated));
	put_flag(object, "nohz_full", CPU_ISSET(cpu->is.cpu, &setup->tickless));
	put_flag(object, "rcu_nocbs", CPU_ISSET(cpu->is.cpu, &setup->without_rcu));
	put_known_text(object, "governor", cpu->is.governor);
	put_known_text(object, "idle_state", cpu->is.idle_state);
	put_figure(object, "idle_exit_ns",
		   cpu->is.knows_idle_states ? 1e3 * (double)cpu->is.idle_exit_us : NAN);
	put_figure(object, "irqs_per_s", cpu->irqs_per_s);

	json_t *irqs = cpu->irqs.count ? put_array(object, "irqs") : NULL;
	array_each(irq, &cpu->irqs) {
		json_t *item = push_object(irqs);

		put_count(item, "irq", irq->irq);
		put_text(item, "name", irq->name);
		put_figure(item, "per_s", irq_per_s(irq));
	}
}

static void put_poller(json_t *object, const struct setup *setup,
		       const struct seated_poller *poller)
{
	put_count(object, "pid", poller->thread->pid);
	put_count(object, "tid", poller->thread->tid);
	put_text(object, "name", poller->thread->name);
	put_flag(object, "pinned", poller->is_pinned);
	if (poller->is_pinned)
		put_count(object, "cpu", poller->thread->cpu);
	if (poller->busiest_sibling)
		put_count(object, "sibling_cpu", poller->busiest_sibling->is.cpu);
	put_figure(object, "sibling_busy_pct", cpu_setup_busy_pct(poller->busiest_sibling));
	if (poller->cpu)
		put_cpu(object, setup, poller->cpu);
}

void json_put_setup(json_t *root, const struct report *report)
{
	const struct setup *setup = report->setup;

	if (!setup || !setup->pollers.count)
		return;

	json_t *list = put_array(root, "poller_cpus");
	array_each(poller, &setup->pollers)
		put_poller(push_object(list), setup, poller);
}
