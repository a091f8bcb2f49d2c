#include "burn.h"

void in_plugin(double ms)
{
	burn(ms);
}
