#compdef whystall
# whystall says what may come next, from its own tables; src/cli/complete.h has the protocol.

local line word ret=1
local -a typed offers

typed=("${(@Q)words[2,CURRENT-1]}")
if [[ $PREFIX == --*=* ]]; then
	typed+=(${PREFIX%%=*})
	compset -P 1 '*='
fi

for line in ${(f)"$(${~words[1]} --complete "${(@)typed}" "$PREFIX" 2>/dev/null)"}; do
	case $line in
	(:files) _files && ret=0 ;;
	(:programs) _command_names -e && ret=0 ;;
	(:hosts) _user_at_host && ret=0; _hosts && ret=0 ;;
	(:pids) _pids && ret=0 ;;
	(:interfaces) _net_interfaces && ret=0 ;;
	(*)
		word=${${line%%$'\t'*}//:/\\:}
		offers+=($word${${line#*$'\t'}:+:${line#*$'\t'}})
		;;
	esac
done
(($#offers)) && _describe whystall offers && ret=0
return ret
