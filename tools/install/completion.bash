# shellcheck shell=bash
# Completion of @COMMANDS@, for the package bash-completion.

_pidx() {
	# shellcheck disable=SC2034
	local cur prev words cword found name quoted='^(--[a-z-]+=)?["'\''][^"'\'']*$'

	_init_completion -n =:@ || return
	found=$("@DATADIR@/pidx/complete" "${words[@]:0:cword}" "$cur") || compopt -o default
	# Names come from a recording: they are never expanded here, and are quoted on the command line.
	while IFS= read -r name; do
		[ -n "$name" ] || continue
		name=${name#"${cur//[\\\'\"]/}"}
		if [[ $cur != *[\'\"]* ]]; then
			[ -z "$name" ] || printf -v name %q "$name"
			COMPREPLY+=("${2%\\}$name")
		elif [[ $cur =~ $quoted && $name != *[\'\"\$\`!]* ]]; then
			COMPREPLY+=("$2$name")
		fi
	done <<<"$found"
}

complete -F _pidx @COMMANDS@
