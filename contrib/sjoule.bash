# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for sjoule. Commands and options are taken from its --help.

# Offer those of the words on standard input that start with $1. They are never evaluated.
_sjoule_offer() {
	local word
	while IFS= read -r word; do
		[[ $word && $word == "$1"* ]] && COMPREPLY+=("$word")
	done
	return 0
}

# Print "OPTION VALUE TEXT" for each long and short option of a help text. VALUE is - if it has none.
_sjoule_options() {
	local line name
	while IFS= read -r line; do
		[[ $line =~ ^\ +((-[[:alnum:]]),\ )?(--[[:alnum:]-]+)([\ =]([^ ]+))?[^\ ]*\ *(.*) ]] || continue
		for name in "${BASH_REMATCH[3]}" "${BASH_REMATCH[2]}"; do
			[[ $name ]] && printf '%s %s %s\n' "$name" "${BASH_REMATCH[5]:--}" "${BASH_REMATCH[6]}"
		done
	done
}

# Print the choices for an option's value: those that its text lists, or those that Slurm knows.
_sjoule_values() {
	local text=${2// (default)/}
	if [[ $text =~ (^|:\ )(([a-z]+,\ )+[a-z]+\ or\ [a-z]+)($|\;|\ \() ]]; then
		tr -s ', ' '\n' <<<"${BASH_REMATCH[2]/ or / }"
		return
	fi
	case "$1 $text" in
	[a-z]*\|*) tr '|' '\n' <<<"$1" ;;
	NODE*) timeout 2 sinfo -hNo %N ;;
	ID*) timeout 2 squeue --me -ho %A ;;
	LIST*users*) compgen -u ;;
	LIST*partitions*) timeout 2 sinfo -ho %R ;;
	LIST*accounts*) timeout 2 sacctmgr -nP show account format=account ;;
	LIST*QOS*) timeout 2 sacctmgr -nP show qos format=name ;;
	esac 2>/dev/null
}

_sjoule() {
	local cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD - 1]} help options
	local program=${1/#\~\//$HOME/} name value text
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_sjoule_offer "$cur" < <("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'
			printf '%s\n' --help --version)
		return
	fi
	# Bash makes three words of --option=value.
	if [[ $cur == = ]]; then
		cur=
	elif [[ $prev == = ]]; then
		prev=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
	options=$(_sjoule_options <<<"$help")
	while read -r name value text; do
		[[ $name == "$prev" && $value != - ]] && break
	done <<<"$options"
	if [[ $value == @(FILE|DIR|PATH)* ]]; then
		compopt -o default 2>/dev/null
	elif [[ $value ]]; then
		_sjoule_offer "${cur##*,}" < <(_sjoule_values "$value" "$text")
		COMPREPLY=("${COMPREPLY[@]/#/"${cur%"${cur##*,}"}"}")
	elif [[ $prev == -- ]]; then
		_sjoule_offer "$cur" < <(compgen -c -- "$cur")
	elif [[ $cur == -* ]]; then
		_sjoule_offer "$cur" < <(grep -o '^--[^ ]*' <<<"$options")
	elif [[ ${COMP_WORDS[1]} == job ]]; then
		_sjoule_offer "$cur" < <(_sjoule_values ID "")
	else
		compopt -o default 2>/dev/null
	fi
	return 0
}

complete -F _sjoule sjoule
