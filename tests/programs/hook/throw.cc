// Throws through hooked functions and their calls, and has C++'s kinds of names.
#include <stdio.h>

#include "opaque.h"

namespace net
{

static int destroyed;

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

struct Parser {
	virtual int check(int value);
};

OPAQUE int Parser::check(int value)
{
	if (value % 2)
		throw value;
	return value;
}

OPAQUE int parse(Parser *parser, int value)
{
	Guard guard;

	return parser->check(value) + 1;
}

OPAQUE int parse(const char *text)
{
	return *text;
}

template <typename T> OPAQUE T twice(T value)
{
	return value + value;
}

} // namespace net

// The loop's variables live in the registers that the unwinder has to restore.
int main()
{
	net::Parser parser;
	long caught = 0, returned = 0, others = 0;

	for (int i = 0; i < 1000; i++) {
		try {
			returned += net::parse(&parser, i);
		} catch (int value) {
			caught += value;
		}
		others += net::parse("a") + net::twice(i) + net::twice(1L);
	}
	printf("%ld %ld %ld %d\n", caught, returned, others, net::destroyed);
}
