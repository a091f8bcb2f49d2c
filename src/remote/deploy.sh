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

# Whoever can write a folder can swap what is in it, unless it is sticky as /tmp is.
is_beyond_others() (
	cd -P "$1" || exit
	while [ -n "${PWD##*/}" ]; do
		cd -P .. || exit
		[ -n "$(find . -prune \( -user "$user" -o -user 0 \) \( ! -perm -020 ! -perm -002 -o -perm -1000 \))" ] || exit
	done
)

# Ours alone, and on a file system that runs programs. NFS hides such a folder from root.
is_fit() {
	mkdir -p "$1" && [ -n "$(find "$1" -prune -type d -user "$user" ! -perm -020 ! -perm -002)" ] || return
	is_beyond_others "$1" && chmod 700 "$1" || return
	[ -z "$elevate" ] || [ "$(stat -f -c %T "$1")" != nfs ] || return
	echo : >"$1/try.$$" && chmod 700 "$1/try.$$" && "$1/try.$$"
	fit=$?
	rm -f "$1/try.$$"
	return $fit
}

choose_place() {
	for place in "${XDG_CACHE_HOME:-$HOME/.cache}/whystall" "/var/tmp/whystall-$user" "/tmp/whystall-$user" \
		"${XDG_RUNTIME_DIR:-/run/user/$user}/whystall" "/dev/shm/whystall-$user"; do
		case $place in /*) ;; *) continue ;; esac
		# Links on the way to it are followed once, and what they led to is checked.
		real=$(umask 077 && mkdir -p "${place%/*}/" 2>/dev/null && cd -P "${place%/*}/" 2>/dev/null && pwd) || continue
		place=${real%/}/${place##*/}
		(umask 077 && is_fit "$place") 2>/dev/null && return
		rmdir "$place" 2>/dev/null
	done
	give_up homeless
}

is_intact() {
	(cd "$1" && printf %s "$checksums" | sha256sum -c) >/dev/null 2>&1
}

# Other runs may be repairing the folder too, or using it. So no file of it is ever missing.
repair() {
	rm -f "$folder" "$folder/lib" 2>/dev/null
	mkdir -p "$folder/lib" && chmod 700 "$folder" "$folder/lib" || return
	for file in $files; do
		[ ! -d "$folder/${file#*:}" ] || rm -rf "${folder:?}/${file#*:}"
		mv -f "$part/${file#*:}" "$folder/${file#*:}" || return
	done
}

receive() {
	umask 077
	scratch=$(mktemp -d "$place/part-XXXXXX") || give_up unwritable "$place"
	trap 'rm -rf "$scratch"' EXIT
	trap exit HUP PIPE TERM
	part=$scratch/$version
	mkdir -p "$part/lib" || give_up unwritable "$place"
	say receiving "$folder"
	for file in $files; do
		say next
		head -c "${file%%:*}" >"$part/${file#*:}" || give_up unwritable "$place"
	done
	chmod 700 "$part"/lib/*
	is_intact "$part" || give_up corrupt
	# Another run may have got there meanwhile and be using its copy, which a rename cannot replace.
	mv "$part" "$place" 2>/dev/null || is_intact "$folder" || repair || give_up unwritable "$place"
}

main() {
	[ "$(uname -sm)" = "Linux $machine" ] || give_up foreign "$(uname -sm)"
	user=$(id -u)
	[ "$user" != 0 ] || elevate=
	for tool in find head mktemp sha256sum $elevate; do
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
