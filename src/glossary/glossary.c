#include "glossary/glossary.h"

#include "base/array.h"

/* clang-format off */
extern const struct subject verdict_terms;
extern const struct subject nic_terms;

static const struct subject *const subjects[] = {
	&verdict_terms,
	&nic_terms,
};
/* clang-format on */

const struct subject *glossary_subject(size_t index)
{
	return index < LENGTH(subjects) ? subjects[index] : NULL;
}
