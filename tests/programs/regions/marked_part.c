/* A library with a region of its own, and one that has the same name as the program's. */
#include <whystall.h>

void marked_part(void);

void marked_part(void)
{
	WHYSTALL_SCOPE(library);
	WHYSTALL_BEGIN(both);
	WHYSTALL_END(both);
}
