// Makes ten calls that throw and ten that return, and prints how many exceptions it caught.
#include <cstdio>
#include <stdexcept>
#include <whystall.h>

extern "C" __attribute__((noinline, weak)) void may_throw(int round)
{
	WHYSTALL_SCOPE(throwing);

	if (round % 2)
		throw std::runtime_error("odd");
}

int main()
{
	int caught = 0;

	for (int round = 0; round < 20; round++) {
		try {
			may_throw(round);
		} catch (const std::exception &) {
			caught++;
		}
	}
	std::printf("%d\n", caught);
}
