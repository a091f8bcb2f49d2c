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
