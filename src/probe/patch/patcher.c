/*
 * Planning a hook writes its slot, which nothing runs yet. Committing stops every thread and makes
 * one write for each patch, so the code is valid wherever we are killed.
 */
#include "probe/patch/patcher.h"

#include <elf.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/patch/blocks.h"
#include "probe/patch/evacuate.h"
#include "probe/patch/host.h"

#define PUSH_BYTES 6 /* with which a moved call starts */

struct hook {
	struct plan plan;
	struct patch patch;
	uint64_t moved_to[PLAN_MAX_MOVED];
	bool is_pending;
	bool is_applied;
	bool is_occupied;
};

struct patcher {
	const struct memory *memory;
	struct area *area;
	pid_t owner; /* our pid, which is not the guardian's */
	struct planner planner;
	struct blocks blocks;
	struct slot_context context;
	ARRAY(struct hook) hooks;
	bound_list spans; /* what each hook moves; kept apart, since every new one is checked */
};

int patcher_available(struct error *err __attribute__((unused)))
{
	return 0;
}

static int undo_all(struct pause *pause, struct error *err)
{
	return blocks_undo_all(pause->context, err);
}

static int restore(struct patcher *patcher, struct error *err)
{
	struct pause pause = { .memory = patcher->memory,
			       .run = undo_all,
			       .context = &patcher->blocks };

	if (!blocks_have_applied(&patcher->blocks))
		return 0;
	return getpid() == patcher->owner ? pause_run(&pause, err) : pause_run_last(&pause, err);
}

/* If the threads cannot be stopped, the hooks stay, and pass through once the lease has ended. */
static void disarm(void *patcher)
{
	struct error ignored;

	restore(patcher, &ignored);
}

/* A moved call pushes its return address by hand, which a shadow stack would take for an attack. */
static bool has_shadow_stack(pid_t pid)
{
	char status[4096] = "";

	file_read(status, sizeof(status), "/proc/%d/status", pid);
	const char *features = file_field(status, "x86_Thread_features");
	return features && strncmp(features, "shstk", strlen("shstk")) == 0;
}

static int take_charge(struct patcher *patcher, struct error *err)
{
	const struct memory *memory = patcher->memory;
	struct area *area = patcher->area;
	Elf64_Ehdr stub;

	/* First: should the other whystall leave before we do, restoring falls to us. */
	int result = area_guard(area, disarm, patcher, err);
	if (result < 0)
		return result;
	if (area_is_shared(area)) {
		error_set(err, EBUSY, "another whystall is timing calls in process %d",
			  memory->pid);
		error_remedy(err, "wait for it to end");
		return -EBUSY;
	}
	if (memory_read(memory, area->stub_address, &stub, sizeof(stub)) < 0)
		return memory_gone(memory, err);
	patcher->context.hook_entry = area->stub_address + stub.e_entry;
	patcher->context.bypass = area->data_address + offsetof(struct hook_shared, bypass);
	result = restore(patcher, err);
	if (result < 0)
		return result;
	return host_prepare(&patcher->context.host, memory, patcher->planner.search, err);
}

int patcher_open(struct patcher **out, const struct memory *memory, struct area *area,
		 struct search *search, struct error *err)
{
	struct patcher *patcher = alloc_zeroed(1, sizeof(*patcher));

	*patcher = (struct patcher){
		.memory = memory, .area = area, .owner = getpid(), .planner.search = search
	};
	blocks_open(&patcher->blocks, memory, area->data);
	int result = take_charge(patcher, err);
	if (result < 0) {
		patcher_close(patcher);
		return result;
	}
	*out = patcher;
	return 0;
}

void patcher_close(struct patcher *patcher)
{
	if (!patcher)
		return;
	area_leave(patcher->area);
	blocks_close(&patcher->blocks);
	planner_free(&patcher->planner);
	array_free(&patcher->hooks);
	array_free(&patcher->spans);
	free(patcher);
}

static int refuse(const char *objection, struct error *err)
{
	error_set(err, ENOTSUP, "%s", objection);
	error_remedy(err, "time a function that calls it, or one that it calls");
	return -ENOTSUP;
}

static struct bound span_of(const struct plan *plan)
{
	return (struct bound){ plan_start(plan), instruction_end(plan_last(plan)) };
}

/* Hooks that went with an unloaded library do not count. */
static struct hook *find_overlapping(struct patcher *patcher, const struct plan *plan)
{
	struct bound wanted = span_of(plan);

	array_each(span, &patcher->spans) {
		struct hook *hook = &patcher->hooks.items[span - patcher->spans.items];

		if (span->start < wanted.end && wanted.start < span->end &&
		    (hook->is_pending || hook->is_applied) &&
		    (!hook->is_applied || patch_is_applied(patcher->memory, &hook->patch)))
			return hook;
	}
	return NULL;
}

static bool reuse_slot(struct patcher *patcher, struct hook *hook, uint64_t *address)
{
	struct slot fresh;
	struct slot found;

	*address = blocks_find_slot(&patcher->blocks, plan_start(&hook->plan));
	if (!*address || memory_read(patcher->memory, *address, &found, sizeof(found)) < 0 ||
	    !slot_build(&fresh, *address, &hook->plan, &patcher->context, hook->moved_to))
		return false;
	hook->patch = fresh.patch;
	found.site.number = 0;
	return memcmp(&fresh, &found, sizeof(fresh)) == 0;
}

static int add_slot(struct patcher *patcher, struct hook *hook, uint64_t *address,
		    struct error *err)
{
	struct slot slot;
	int result = blocks_next_slot(&patcher->blocks, plan_start(&hook->plan), address, err);

	if (result < 0)
		return result;
	if (!slot_build(&slot, *address, &hook->plan, &patcher->context, hook->moved_to))
		return refuse("its first instructions refer to something out of a hook's reach",
			      err);
	hook->patch = slot.patch;
	return blocks_add_slot(&patcher->blocks, *address, &slot, err);
}

/* It stays for good, since a thread may be on it whenever the patch is undone. */
static int lay_stepping_stone(struct patcher *patcher, const struct plan *plan, uint64_t slot,
			      struct error *err)
{
	struct emitter jump = { .address = plan->stepping_stone };

	emit_jump(&jump, slot);
	if (memory_holds(patcher->memory, jump.address, jump.bytes, jump.length))
		return 0;
	return memory_write_code(patcher->memory, jump.address, jump.bytes, jump.length, err);
}

static int add_hook(struct patcher *patcher, const struct plan *plan, uint32_t site,
		    struct error *err)
{
	struct hook hook = { .plan = *plan, .is_pending = true };
	uint64_t slot;

	if (site >= HOOK_SITES_MAX)
		return error_set(err, ENOSPC, "at most %d places can be hooked", HOOK_SITES_MAX);
	int result = reuse_slot(patcher, &hook, &slot) ? 0 : add_slot(patcher, &hook, &slot, err);
	if (result == 0)
		result = memory_write_code(patcher->memory,
					   slot + offsetof(struct slot, site.number), &site,
					   sizeof(site), err);
	if (result == 0 && plan->stepping_stone)
		result = lay_stepping_stone(patcher, plan, slot, err);
	if (result < 0)
		return result;
	patcher->blocks.shared->bypass[site] = 0;
	*array_push(&patcher->hooks) = hook;
	*array_push(&patcher->spans) = span_of(plan);
	return (int)plan->needs.stack_bytes;
}

static int check_and_add(struct patcher *patcher, const struct plan *plan, uint32_t site,
			 struct error *err)
{
	uint64_t start = plan_start(plan);

	if (find_overlapping(patcher, plan))
		return error_set(err, EEXIST, "it is hooked already");
	if (memory_holds(patcher->memory, start, plan->moved[0].bytes,
			 instruction_end(plan_last(plan)) - start))
		return add_hook(patcher, plan, site, err);
	if (memory_is_gone(patcher->memory))
		return memory_gone(patcher->memory, err);
	return refuse("its code differs from its file, as under a breakpoint or another hook", err);
}

int patcher_hook_function(struct patcher *patcher, uint64_t address, uint32_t site,
			  struct error *err)
{
	struct plan plan;
	const char *objection = plan_function(&patcher->planner, address, &plan);

	if (objection)
		return refuse(objection, err);
	if (plan_last(&plan)->flow == FLOW_CALL && has_shadow_stack(patcher->memory->pid))
		return refuse("it starts with a call, which cannot be moved under a shadow stack",
			      err);
	return check_and_add(patcher, &plan, site, err);
}

void patcher_list_callees(struct patcher *patcher, uint64_t function, callees *list)
{
	plan_list_callees(&patcher->planner, function, list);
}

/* A call among a function's moved instructions is hooked where it went: there it is a jump. */
static bool follow_moved_call(struct patcher *patcher, struct plan *plan,
			      uint8_t bytes[PATCH_MAX_BYTES])
{
	const struct hook *owner = find_overlapping(patcher, plan);
	uint64_t address = plan_last(plan)->address;

	for (size_t i = 0; owner && !owner->plan.is_callee && i < owner->plan.count; i++) {
		const struct instruction *call = &owner->plan.moved[i];
		uint64_t jump = owner->moved_to[i] + (call->flow == FLOW_CALL ? PUSH_BYTES : 0);

		if (call->address != address)
			continue;
		plan->count = 1;
		return memory_read(patcher->memory, jump, bytes, PATCH_MAX_BYTES) == 0 &&
		       instruction_decode(plan->moved, bytes, PATCH_MAX_BYTES, jump) &&
		       plan->moved->length >= JUMP_BYTES &&
		       is_on_one_page(jump, plan->moved->length);
	}
	return !owner || owner->plan.is_callee;
}

int patcher_hook_callee(struct patcher *patcher, const struct callee *callee, uint32_t site,
			struct error *err)
{
	struct plan plan;
	const char *objection = plan_callee(&patcher->planner, callee, &plan);
	uint8_t moved[PATCH_MAX_BYTES];

	if (objection)
		return refuse(objection, err);
	if (!follow_moved_call(patcher, &plan, moved))
		return refuse("it lies under its function's own hook", err);
	return check_and_add(patcher, &plan, site, err);
}

static int apply(const struct memory *memory, struct hook *hook, struct error *err)
{
	const struct patch *patch = &hook->patch;

	hook->is_pending = false;
	/* Its library may have been unloaded since it was planned. */
	if (hook->is_occupied ||
	    !memory_holds(memory, patch->address, patch->original, patch->length))
		return 0;
	hook->is_applied = true;
	return memory_write_code(memory, patch->address, patch->replacement, patch->length, err);
}

static void list_detours(struct patcher *patcher, detour_list *detours)
{
	array_each(hook, &patcher->hooks) {
		for (size_t i = 1; hook->is_pending && i < hook->plan.count; i++)
			*array_push(detours) =
				(struct detour){ hook->plan.moved[i].address, hook->moved_to[i],
						 &hook->is_occupied };
	}
}

static int carry_out(struct pause *pause, struct error *err)
{
	struct patcher *patcher = pause->context;
	detour_list detours = { 0 };

	if (memory_is_gone(patcher->memory))
		return -ESRCH;
	list_detours(patcher, &detours);
	evacuate(pause, &detours);
	array_free(&detours);
	array_each(hook, &patcher->hooks) {
		int result = hook->is_pending ? apply(patcher->memory, hook, err) : 0;

		if (result < 0)
			return result;
	}
	return 0;
}

int patcher_commit(struct patcher *patcher, struct patch_pause *stopped, struct error *err)
{
	struct pause pause = { .memory = patcher->memory, .run = carry_out, .context = patcher };
	bool has_work = false;

	array_each(hook, &patcher->hooks)
		has_work |= hook->is_pending;
	int result = has_work ? pause_run(&pause, err) : 0;
	*stopped = (struct patch_pause){ pause.start_ns, pause.duration_ns, pause.count };
	return result;
}
