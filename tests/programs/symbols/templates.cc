// Spends its time in an inlined member of a class template. The test compiles it.
#include <ctime>

namespace net
{
template <typename Word> struct Checksum {
	volatile Word sum = 1;

	__attribute__((always_inline)) void add(Word word)
	{
		sum = word / (sum | 3);
	}
};

Checksum<unsigned long> checksum;

__attribute__((noinline)) void poll(int rounds)
{
	for (int i = 0; i < rounds; i++)
		checksum.add(i);
}
} // namespace net

int main(int argc, char **)
{
	while (std::clock() < CLOCKS_PER_SEC / 5)
		net::poll(argc * 200000);
}
