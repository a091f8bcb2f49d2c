# shellcheck shell=bash
# whystall says what may come next, from its own tables; src/cli/complete.h has the protocol.

_whystall() {
	local word current=$2 words=() lists=() found=()

	# Bash splits words at each of = : and @, so join them again.
	local i glued=0
	for ((i = 1; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == = && ${COMP_WORDS[i - 1]} == --* ]]; then
			((i < COMP_CWORD)) || words+=("")
		elif ((i > 1)) && [[ $word == [=:@] || $glued == 1 && -n $word ]]; then
			words[-1]+=$word
		else
			words+=("$word")
		fi
		[[ $word == [:@] ]] && glued=1 || glued=0
	done

	while IFS=$'\t' read -r word _; do
		case $word in
		:files) compopt -o default ;;
		:programs) lists+=(-c) && compopt -o filenames ;;
		:hosts) lists+=(-A hostname) ;;
		:pids) found+=(/proc/[0-9]*) && found=("${found[@]##*/}") ;;
		:interfaces) found+=(/sys/class/net/*) && found=("${found[@]##*/}") ;;
		*) found+=("${word// /\\ }") ;;
		esac
	done < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null)

	COMPREPLY=()
	((${#lists[@]} == 0)) || mapfile -t COMPREPLY < <(compgen "${lists[@]}" -- "$current")
	for word in "${found[@]}"; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$word")
	done
}

complete -F _whystall whystall
