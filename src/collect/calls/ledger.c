#include "collect/calls/ledger.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/calls/books.h"

/* The least that is worth calling slow: more than a few cache misses. */
#define MARGIN_NS 500
#define FIRST_USUAL_NS 100

/* A function's records wait until its first calls can be compared with enough others. */
#define CALLS_TO_JUDGE_BY 16
#define LONGEST_WAIT_NS NS_PER_S

/* The tallies' own estimate is of the first share, but among a few calls that is the slowest. */
#define USUAL_SHARE (15.0 / 16)
#define USUAL_SHARE_OF_FEW 0.75
#define FEW_CALLS 100

/* A new thread's estimate starts here: low, but without the whole climb to make again. */
#define STARTING_SHARE 0.1

struct ledger *ledger_open(struct collection *collection, const struct ledger_spec *spec)
{
	struct ledger *ledger = alloc_zeroed(1, sizeof(*ledger));

	ledger->collection = collection;
	ledger->spec = *spec;
	timebase_init(&ledger->timebase, spec->read_ticks);
	if (!spec->tids_are_ours)
		tids_init(&ledger->tids, spec->pid);
	ledger->callers = callers_open(spec->pid);

	uint64_t margin_ns = collection->options.threshold_ns ?: MARGIN_NS + spec->noise_ns;

	ledger->margin_ticks = timebase_span_ticks(&ledger->timebase, margin_ns) ?: 1;
	ledger->ticked_ns = clock_now_ns();
	return ledger;
}

static bool adapts(const struct ledger *ledger)
{
	return !ledger->collection->options.threshold_ns;
}

unsigned ledger_add_function(struct ledger *ledger, const struct timed_function_record *function)
{
	struct record record = { .type = RECORD_TIMED_FUNCTION,
				 .time_ns = clock_now_ns(),
				 .timed_function = *function };
	unsigned number = ledger->functions.count + 1;
	struct call_rule rule = { .margin_ticks = ledger->margin_ticks };

	if (number == CALL_FUNCTIONS)
		return 0;
	record.timed_function.id = ++ledger->collection->timed_function_ids;
	record.timed_function.pid = ledger->spec.pid;
	record.timed_function.ticks_per_s = ledger->timebase.ticks_per_s;
	writer_put(ledger->collection->writer, &record);
	*array_push(&ledger->functions) = (struct ledger_function){
		.id = record.timed_function.id,
		.hindsight_ticks = adapts(ledger) ? 0 : ledger->margin_ticks,
	};
	if (adapts(ledger))
		rule.usual_ticks = timebase_span_ticks(&ledger->timebase, FIRST_USUAL_NS) ?: 1;
	ledger->spec.board->rules[number] = rule;
	return number;
}

unsigned ledger_add_callee(struct ledger *ledger, const char *name, bool is_syscall)
{
	*array_push(&ledger->callees) = (struct ledger_callee){ alloc_string(name), is_syscall };
	return ledger->callees.count;
}

void ledger_dismiss_callee(struct ledger *ledger, unsigned callee)
{
	free(ledger->callees.items[callee - 1].name);
	ledger->callees.items[callee - 1].name = NULL;
}

uint64_t ledger_span_ns(const struct ledger *ledger, uint64_t ticks)
{
	return timebase_span_ns(&ledger->timebase, ticks);
}

pid_t ledger_living_thread(struct ledger *ledger, uint32_t board_tid)
{
	pid_t tid = tids_translate(&ledger->tids, (pid_t)board_tid);

	return tid > 0 && (tgkill(ledger->spec.pid, tid, 0) == 0 || errno == EPERM) ? tid : 0;
}

static struct account *open_account(struct ledger *ledger, const struct call_tally *tally)
{
	uint64_t key = __atomic_load_n(&tally->key, __ATOMIC_ACQUIRE);

	if (!ledger_function(ledger, key))
		return NULL;

	struct account *account = alloc_zeroed(1, sizeof(*account));

	account->key = key;
	account->tid = MAX(tids_translate(&ledger->tids, (pid_t)call_key_tid(key)), 0);
	account->written_ns = ledger->ticked_ns;
	return account;
}

static void read_tallies(struct ledger *ledger, uint64_t now_ns)
{
	struct call_board *board = ledger->spec.board;

	for (unsigned i = 0; i < CALL_TALLIES; i++) {
		if (!ledger->accounts[i] && board->tallies_taken[i / 64] >> i % 64 & 1)
			ledger->accounts[i] = open_account(ledger, &board->tallies[i]);
		if (!ledger->accounts[i])
			continue;

		struct ledger_function *function =
			ledger_function(ledger, ledger->accounts[i]->key);

		if (!function->durations)
			function->durations = alloc_zeroed(HISTOGRAM_BUCKETS, sizeof(uint64_t));
		if (!function->calls)
			function->first_seen_ns = now_ns;
		function->calls +=
			account_read(ledger->accounts[i], &board->tallies[i], function->durations);
	}
}

static uint64_t quantile_ticks(const struct ledger_function *function, double share)
{
	return (uint64_t)histogram_quantile(function->durations, HISTOGRAM_BUCKETS, share);
}

static void look_back(struct ledger *ledger, uint64_t now_ns, bool is_last)
{
	array_each(function, &ledger->functions) {
		size_t number = function - ledger->functions.items + 1;
		bool must_judge = is_last || now_ns - function->first_seen_ns >= LONGEST_WAIT_NS;

		if (function->calls < (must_judge ? 1 : CALLS_TO_JUDGE_BY))
			continue;

		uint64_t usual_ticks = quantile_ticks(
			function, function->calls < FEW_CALLS ? USUAL_SHARE_OF_FEW : USUAL_SHARE);

		function->hindsight_ticks = call_threshold(usual_ticks << CALL_USUAL_FRACTION_BITS,
							   ledger->margin_ticks);
		ledger->spec.board->rules[number].usual_ticks =
			quantile_ticks(function, STARTING_SHARE) ?: 1;
	}
}

static void put_calls(struct ledger *ledger, struct account *account, uint64_t now_ns)
{
	const struct ledger_function *function = ledger_function(ledger, account->key);
	struct record record = { .type = RECORD_CALLS,
				 .time_ns = now_ns,
				 .span_ns = now_ns - account->written_ns };
	struct account_lists lists;
	uint64_t threshold_ticks = account->threshold_ticks;

	if (account->calls < WARM_UP_CALLS)
		threshold_ticks = MAX(threshold_ticks, function->hindsight_ticks);
	account->written_ns = now_ns;
	if (!account_take(account, &record.calls, &lists))
		return;
	record.calls.function = function->id;
	record.calls.threshold_ns = ledger->collection->options.threshold_ns
					    ?: timebase_span_ns(&ledger->timebase, threshold_ticks);
	writer_put(ledger->collection->writer, &record);
}

/* There are such only if the target has posted slow calls that its tally never counted. */
static void drop_outliers_of(struct ledger *ledger, const struct account *account)
{
	size_t kept = 0;

	array_each(outlier, &ledger->outliers)
		if (outlier->account != account)
			ledger->outliers.items[kept++] = *outlier;
	ledger->outliers.count = kept;
}

static void free_tally(struct ledger *ledger, unsigned number)
{
	struct call_board *board = ledger->spec.board;
	uint64_t key = ledger->accounts[number]->key;
	uint64_t *slots = call_board_slots(board, key);

	for (int i = 0; i < CALL_SLOTS_SEARCHED; i++)
		__sync_bool_compare_and_swap(&slots[i], key << CALL_NUMBER_BITS | number, 0);
	memset(&board->tallies[number], 0, sizeof(board->tallies[number]));
	call_board_free_number(board, number);
	drop_outliers_of(ledger, ledger->accounts[number]);
	free(ledger->accounts[number]);
	ledger->accounts[number] = NULL;
}

static void settle_accounts(struct ledger *ledger, uint64_t now_ns)
{
	for (unsigned i = 0; i < CALL_TALLIES; i++) {
		struct account *account = ledger->accounts[i];

		if (!account)
			continue;

		const struct ledger_function *function = ledger_function(ledger, account->key);
		bool may_write = function->hindsight_ticks || !account->calls;

		timed_calls_add_thread(&ledger->collection->timed, ledger->spec.pid, account->tid);
		if (may_write)
			put_calls(ledger, account, now_ns);
		if (may_write && account->has_ended)
			free_tally(ledger, i);
		else
			account->has_ended =
				!ledger_living_thread(ledger, call_key_tid(account->key));
	}
}

static void report_lack_of_room(struct ledger *ledger)
{
	struct error why;

	error_set(&why, ENOSPC,
		  "some calls went uncounted: there is room for %d pairs of a thread and a "
		  "function at once",
		  CALL_TALLIES);
	error_remedy(&why, "time fewer functions");
	source_unavailable(ledger->collection, "exact call counts", ledger->spec.pid, &why);
}

void ledger_tick(struct ledger *ledger, uint64_t now_ns, bool is_last)
{
	/* A ledger may have been opened since the tick began. */
	now_ns = MAX(now_ns, ledger->ticked_ns);
	tids_forget(&ledger->tids);
	outliers_read(ledger);
	read_tallies(ledger, now_ns);
	timebase_advance(&ledger->timebase);
	outliers_announce(ledger);
	if (adapts(ledger))
		look_back(ledger, now_ns, is_last);
	outliers_put(ledger, now_ns);
	settle_accounts(ledger, now_ns);
	if (ledger->spec.board->untallied_calls)
		report_lack_of_room(ledger);
	ledger->ticked_ns = now_ns;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	for (unsigned i = 0; i < CALL_TALLIES; i++)
		free(ledger->accounts[i]);
	array_each(function, &ledger->functions)
		free(function->durations);
	array_each(callee, &ledger->callees)
		free(callee->name);
	array_free(&ledger->functions);
	array_free(&ledger->callees);
	array_free(&ledger->outliers);
	callers_close(ledger->callers);
	tids_forget(&ledger->tids);
	free(ledger);
}
