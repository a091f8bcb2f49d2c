#include "collect/abilities/abilities.h"

#include "collect/abilities/survey.h"

void survey_put(struct survey *survey, const char *what, int rc, const char *use,
		const struct error *why)
{
	writer_put(survey->writer, &(struct record){
					   .type = RECORD_ABILITY,
					   .ability = { .what = what,
							.available = rc == 0,
							.detail = rc == 0 ? use : why->message,
							.remedy = why ? why->remedy : "" },
				   });
}

void abilities_describe(struct writer *writer, bool self_test)
{
	struct survey survey = { .writer = writer };

	(void)self_test;
	survey_kernel(&survey);
}
