/* The glossary's terms, for people and for scripts. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "glossary/lookup.h"

void explanations_write(FILE *out, const explanation_list *explanations);
void explanation_put_json(json_t *object, struct explanation explanation);
void explanations_write_json(FILE *out, const explanation_list *explanations);

/* The names of all the terms, by subject. */
void glossary_write_index(FILE *out);
