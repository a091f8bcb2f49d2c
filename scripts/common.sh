# shellcheck shell=bash
# What the other scripts share: installing what is missing, and building.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() {
	printf '==> %s\n' "$*" >&2
}

die() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 1
}

has_command() {
	command -v "$1" >/dev/null
}

# Prints the packages of these groups, less those whose command is already on PATH.
packages_for() {
	local group package command
	for group; do
		sed -n "/^\[$group\]/,/^\[/{/^[a-z0-9]/p}" scripts/packages.txt
	done | while read -r package command; do
		if [[ -z $command ]] || ! has_command "$command"; then
			echo "$package"
		fi
	done
}

is_debian_12() {
	local release=${OS_RELEASE:-/etc/os-release}
	grep -qsx 'ID=debian' "$release" && grep -qsx 'VERSION_ID="12"' "$release"
}

is_installed() {
	dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

apt_install() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
	if (($(id -u) != 0)); then
		has_command sudo || die "there is no sudo; as root, run: apt-get install $*"
		apt=(sudo "${apt[@]}")
	fi
	# A fresh system has no package lists, and old ones name files that mirrors have dropped.
	"${apt[@]}" update || say "Some package lists were not updated; trying with what there is"
	"${apt[@]}" install --yes --no-install-recommends "$@"
}

# Installs what is missing from these groups of scripts/packages.txt.
need_packages() {
	local packages package missing=()
	mapfile -t packages < <(packages_for "$@")
	if ! is_debian_12; then
		say "This is not Debian 12, so nothing is installed for you."
		say "You need what Debian calls: ${packages[*]}"
		return
	fi
	for package in "${packages[@]}"; do
		is_installed "$package" || missing+=("$package")
	done
	if ((${#missing[@]})); then
		say "Installing with apt-get: ${missing[*]}"
		apt_install "${missing[@]}"
	fi
}

# Unpacks the [unpacked] group into .cache/unpacked. Installing these would start their daemons.
need_unpacked() {
	local package packages=() archive folder=.cache/unpacked
	for package in $(packages_for unpacked); do
		[[ -d $folder/usr/share/doc/$package ]] || packages+=("$package")
	done
	((${#packages[@]})) && is_debian_12 || return 0
	say "Unpacking into $folder: ${packages[*]}"
	mkdir -p $folder
	(cd $folder && quietly apt-get download "${packages[@]}") ||
		say "Their tests will skip; 'apt-get update' may help"
	for archive in "$folder"/*.deb; do
		[[ ! -f $archive ]] || { dpkg-deb --extract "$archive" $folder && rm "$archive"; }
	done
}

need_node_modules() {
	if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
		say "Installing the tools in package.json into node_modules with npm"
		npm ci
	fi
}

# configure FOLDER [MESON OPTION...]
configure() {
	local folder=$1 verb=setup
	shift
	if [[ -f $folder/build.ninja ]]; then
		verb=configure
	fi
	quietly meson "$verb" "$folder" -Dbuildtype=debugoptimized "$@"
}

# build FOLDER [MESON OPTION...]
build() {
	say "Building in $1"
	configure "$@" && quietly ninja -C "$1"
}

# Has this subshell use only the CPU time that nothing else wants, so that tests can run beside it.
stay_out_of_the_way() {
	chrt --idle --pid 0 $BASHPID
}

# Shows a command's output only if it fails.
quietly() {
	local output
	if ! output=$("$@" 2>&1); then
		printf '%s\n' "$output" >&2
		return 1
	fi
}
