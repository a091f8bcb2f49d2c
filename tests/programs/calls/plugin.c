static volatile long calls;

void plugged_in(void)
{
	calls++;
}
