/* Takes the place of borrow.c on processors that have no way home written for them. */
#include "probe/borrow.h"

#include <errno.h>

static int refuse(struct error *err)
{
	return error_set(err, ENOTSUP, "probes can be loaded into x86-64 programs only");
}

int borrow_run(struct errand *errand __attribute__((unused)), struct error *err)
{
	return refuse(err);
}

int borrow_for_call(const struct memory *memory __attribute__((unused)),
		    struct call *call __attribute__((unused)), struct error *err)
{
	return refuse(err);
}

int64_t borrowed_call(struct borrowed *thread __attribute__((unused)),
		      const struct call *call __attribute__((unused)), struct error *err)
{
	return refuse(err);
}

int64_t borrowed_open(struct borrowed *thread, const struct call *call, struct error *err)
{
	return borrowed_call(thread, call, err);
}

int borrowed_delegate(struct borrowed *thread __attribute__((unused)),
		      errand_chore *chore __attribute__((unused)))
{
	return -ENOTSUP;
}

uint64_t borrowed_text(const struct borrowed *thread __attribute__((unused)))
{
	return 0;
}
