#!/bin/sh
# Runs whystall on the loader and libraries beside it, wherever they are. A program that whystall
# launches inherits nothing of this.
self=$(readlink -f -- "$0")
lib=${self%/*/*}/lib
# shellcheck disable=SC2016
exec "$lib"/ld-linux-*.so.? --library-path '$ORIGIN' "$lib/whystall" "$@"
