#include "collect/abilities/abilities.h"

#include "collect/abilities/survey.h"

static void put(struct writer *writer, struct ability_record ability)
{
	writer_put(writer, &(struct record){ .type = RECORD_ABILITY, .ability = ability });
}

void ability_put_partial(struct writer *writer, const char *what, const char *use,
			 const char *remedy)
{
	put(writer, (struct ability_record){ what, true, use, remedy });
}

void ability_put(struct writer *writer, const char *what, const char *use,
		 const struct error *obstacle)
{
	if (obstacle)
		put(writer,
		    (struct ability_record){ what, false, obstacle->message, obstacle->remedy });
	else
		ability_put_partial(writer, what, use, "");
}

struct props {
	struct core_reach reach;
	struct maze maze; /* built only for a self-test */
};

static void act(struct collection *collection, void *context)
{
	struct props *props = context;

	act_cores(collection, &props->reach);
	act_platform(collection, props->maze.bytes ? &props->maze : NULL);
}

void abilities_describe(struct writer *writer, bool self_test)
{
	struct props props = {};
	struct dry_run run;
	struct error err;

	survey_kernel(writer);
	if (self_test)
		maze_build(&props.maze);
	if (dry_run_make(&run, act, &props, &err) < 0) {
		ability_put(writer, "hardware counters", NULL, &err);
	} else {
		survey_cores(writer, &run, props.reach);
		survey_platform(writer, &run);
		if (self_test)
			self_test_run(writer, &run, &props.maze);
	}
	dry_run_close(&run);
	maze_free(&props.maze);
}
