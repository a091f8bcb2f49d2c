#!/bin/sh
# Read by the host's /bin/sh from its standard input, after the settings that deploy.c puts first.
# The files follow on the same stream, each only once it is asked for, so nothing can read ahead.
# shellcheck disable=SC2154

say() {
	printf '\n%s%s\n' "$mark" "$*"
}

give_up() {
	say "$@"
	exit 1
}

# Ours alone, and on a file system that runs programs. NFS hides such a folder from root.
is_fit() {
	mkdir -p "$1" && [ ! -L "$1" ] && [ -n "$(find "$1" -prune -user "$user")" ] && chmod 700 "$1" || return
	[ -z "$elevate" ] || [ "$(stat -f -c %T "$1")" != nfs ] || return
	echo : >"$1/try.$$" && chmod 700 "$1/try.$$" && "$1/try.$$"
	fit=$?
	rm -f "$1/try.$$"
	return $fit
}

choose_place() {
	for place in "${XDG_CACHE_HOME:-$HOME/.cache}/whystall" "/var/tmp/whystall-$user" "/tmp/whystall-$user" \
		"${XDG_RUNTIME_DIR:-/run/user/$user}/whystall" "/dev/shm/whystall-$user"; do
		(umask 077 && is_fit "$place") 2>/dev/null && return
		rmdir "$place" 2>/dev/null
	done
	give_up homeless
}

is_intact() {
	(cd "$1" && printf %s "$checksums" | sha256sum -c) >/dev/null 2>&1
}

receive() {
	umask 077
	part=$folder.$$
	trap 'rm -rf "$part"' EXIT
	trap exit HUP PIPE TERM
	mkdir "$part" "$part/lib" || give_up unwritable "$place"
	say receiving "$folder"
	for file in $files; do
		say next
		head -c "${file%%:*}" >"$part/${file#*:}" || give_up unwritable "$place"
	done
	chmod 700 "$part"/lib/*
	is_intact "$part" || give_up corrupt
	# Another run may have got there meanwhile.
	is_intact "$folder" || { rm -rf "$folder" && mv "$part" "$folder"; } || give_up unwritable "$place"
}

main() {
	[ "$(uname -sm)" = "Linux $machine" ] || give_up foreign "$(uname -sm)"
	user=$(id -u)
	[ "$user" != 0 ] || elevate=
	for tool in find head sha256sum $elevate; do
		command -v "$tool" >/dev/null || give_up lacking "$tool"
	done
	choose_place
	folder=$place/$version
	is_intact "$folder" || (receive) || exit

	set -- "$folder/$program" --agent "$place"
	[ -z "$loader" ] || set -- "$folder/$loader" --library-path "$folder/lib" "$@"
	[ -z "$elevate" ] || set -- sudo -S -p "${mark}password
" -- "$@"
	say starting "$elevate"
	exec "$@"
}

main
