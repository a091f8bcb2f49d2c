#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process: runs every case, prints their folders on the console and powers off.

[ $$ = 1 ] || exit 1

CASE_TIMEOUT_S=150

/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /dev /etc /proc /sys /tmp /var/run
chmod 755 /
chmod 1777 /tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
echo 'nobody:x:65534:65534::/tmp:/bin/sh' >/etc/passwd
[ ! -d /lib/modules ] || depmod

# Takes down the cgroups that a case left, once its processes have gone.
reset_cgroups() {
	[ -f /sys/fs/cgroup/cgroup.procs ] || return 0
	for _ in $(seq 50); do
		find /sys/fs/cgroup -mindepth 1 -depth -type d -exec rmdir {} + 2>/dev/null && break
		usleep 100000
	done
	echo -cpu -cpuset >/sys/fs/cgroup/cgroup.subtree_control
	umount /sys/fs/cgroup
}

for folder in /cases/*; do
	cd "$folder" || continue
	chmod 777 .
	# The kernel's own defaults, whatever the last case set.
	sysctl -qw kernel.perf_event_paranoid=2 kernel.yama.ptrace_scope=0
	setsid timeout -s KILL $CASE_TIMEOUT_S sh -ec '. /case.sh; . ./script' >log 2>&1 </dev/null &
	wait $!
	echo $? >status
	kill -KILL -$! 2>/dev/null
	reset_cgroups
done

echo '<results>'
tar -cz -C / cases | base64
echo '</results>'
poweroff -f
