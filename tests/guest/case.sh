# shellcheck shell=dash
# What a case's script can call. Whatever it leaves running is ended after it.

as_nobody() {
	su nobody -c "$*"
}

# wait_for TEXT FILE: fails if the last background job ends first.
wait_for() {
	until grep -qs "$1" "$2"; do
		kill -0 $!
		sleep 0.1
	done
}

# QEMU 7.2 can go on running stale code on one CPU when the other patches it. The kernel patches a
# tracepoint for its first two users only, so these two spare it that while traffic flows.
hold_network_tracepoints() {
	# shellcheck disable=SC2016 # the inner shell expands it
	unshare -m sh -ec '
		mount -t tracefs none /sys/kernel/tracing
		cd /sys/kernel/tracing/instances
		for user in first second; do
			mkdir $user 2>/dev/null || continue
			echo 0 >$user/tracing_on
			echo irq:softirq_entry irq:softirq_exit napi:napi_poll xdp:xdp_exception >$user/set_event
		done'
}
