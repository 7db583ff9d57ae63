# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for hookctl(8). It needs nothing of the bash-completion package.
#
# Other people choose the names that it offers, so they never pass through compgen -W or eval.
# Its functions share the variables that _hookctl declares.

# Fill $words and $cur from the line, without quotes. COMP_WORDS is split at each colon.
_hookctl_split()
{
	local line=${COMP_LINE:0:COMP_POINT} i c started=''

	for ((i = 0; i < ${#line}; i++)); do
		c=${line:i:1}
		case $quote$c in
		' ' | $'\t')
			[[ ! $started ]] || words+=("$cur")
			cur='' started='' kept=0
			continue
			;;
		\' | \") quote=$c kept=${#cur} ;;
		\'\' | \"\") quote='' ;;
		\\ | \"\\) cur+=${line:++i:1} ;;
		*)
			cur+=$c
			[[ $quote || $COMP_WORDBREAKS != *"$c"* ]] || kept=${#cur}
			;;
		esac
		started=1
	done
}

# Readline replaces only what follows an open quote or the last colon, and quotes nothing itself.
_hookctl_offer()
{
	local word

	for word; do
		[[ $word && $word == "$cur"* ]] || continue
		word=${word:kept}
		case $quote in
		\') word=${word//\'/\'\\\'\'} ;;
		\") [[ $word != *[\"\\\$\`!]* ]] || continue ;;
		*) [[ ! $word ]] || printf -v word %q "$word" ;;
		esac
		COMPREPLY+=("$word")
	done
}

_hookctl_offer_names()
{
	local names

	mapfile -t names < <("${words[0]}" "${netns[@]}" names "$@" 2>/dev/null)
	_hookctl_offer "${names[@]}"
}

_hookctl_offer_files()
{
	compopt -o default 2>/dev/null
}

_hookctl_offer_selectors()
{
	_hookctl_offer "${kinds[@]}"
	_hookctl_offer_names "$1" "${site[@]}"
}

_hookctl_offer_kinds()
{
	local given=${cur%"${cur##*,}"}

	_hookctl_offer "${kinds[@]/#/"$given"}" "$@"
}

# What follows the keyword $1. Fails if it takes no value.
_hookctl_value()
{
	case $1 in
	dev) _hookctl_offer_names devices ;;
	owner) _hookctl_offer_names owners ;;
	name) [[ $action == attach ]] || _hookctl_offer_names attachments "${site[@]}" ;;
	before | after) _hookctl_offer_selectors entries ;;
	obj | pinned | write) _hookctl_offer_files ;;
	on-ok) _hookctl_offer skip ;;
	skip) _hookctl_offer_kinds all none ;;
	bypass) _hookctl_offer_kinds all ;;
	filter | prog | sec | id | mark | count | confirm | if-generation) ;;
	*) return 1 ;;
	esac
}

# What depends on the word before the last. Fails if other keywords may follow too.
_hookctl_sequel()
{
	case $action:$1 in
	trace:filter) return 1 ;;
	*:filter) _hookctl_offer ok drop ;;
	*:obj) _hookctl_offer prog sec; return 1 ;;
	*:bypass) _hookctl_offer here egress mark; return 1 ;;
	*) return 1 ;;
	esac
}

_hookctl_keywords()
{
	local guards=(dry-run skip-missing confirm)
	local removal=(standing owner if-generation "${guards[@]}")
	local terms=(first last before after mandatory observer on-ok bypass protected disabled)

	case $action in
	attach | replace)
		_hookctl_offer name obj pinned id filter optional "${terms[@]}" "${removal[@]}" ;;
	place) _hookctl_offer required "${terms[@]}" "${removal[@]}" ;;
	detach) _hookctl_offer name "${removal[@]}" ;;
	unplace) _hookctl_offer "${removal[@]}" ;;
	flush) _hookctl_offer owner dry-run confirm ;;
	apply) _hookctl_offer if-generation "${guards[@]}" ;;
	restore) _hookctl_offer standing "${guards[@]}"; _hookctl_offer_files ;;
	save) _hookctl_offer owner ;;
	unhook) _hookctl_offer id ;;
	trace) _hookctl_offer filter count write ;;
	metrics) _hookctl_offer sum ;;
	esac
}

# The arguments are the words between the command and the cursor.
_hookctl_arguments()
{
	[[ ${1-} != dev ]] || site=("${@:1:3}")

	case $action:$#:${1-} in
	help:0:) _hookctl_offer "${commands[@]}" ;;
	apply:0: | restore:0:) _hookctl_offer_files ;;
	trace:0: | metrics:0:) _hookctl_offer dev; _hookctl_keywords ;;
	flush:0: | save:0: | confirm:* | monitor:* | check:*) _hookctl_keywords ;;
	*:0:) _hookctl_offer dev ;;
	*:2:dev) _hookctl_offer early ingress egress xmit ;;
	place:3:dev) _hookctl_offer_selectors entries ;;
	unplace:3:dev) _hookctl_offer_names placements "${site[@]}" ;;
	*) _hookctl_value "${words[-1]}" || _hookctl_sequel "${words[-2]}" || _hookctl_keywords ;;
	esac
}

_hookctl()
{
	local commands=(show attach replace detach place unplace flush apply confirm save restore
			unhook monitor trace check metrics names help)
	local kinds=(tcx tc nft bpf module)
	local words=() cur='' quote='' kept=0 netns=() site=() action i namespaces

	COMPREPLY=()
	_hookctl_split
	for ((i = 1; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		-n | -netns | --netns) netns=(-n "${words[++i]-}") ;;
		-b | -batch | --batch) _hookctl_offer_files; return 0 ;;
		-*) ;;
		*)
			action=${words[i]}
			_hookctl_arguments "${words[@]:i+1}"
			return 0
			;;
		esac
	done

	if ((i > ${#words[@]})); then
		namespaces=(/run/netns/*)
		[[ ! -e ${namespaces[0]-} ]] || _hookctl_offer "${namespaces[@]##*/}"
	elif [[ $cur == -* ]]; then
		_hookctl_offer -json -pretty -stats -details -netns -batch -Version -help
	else
		_hookctl_offer "${commands[@]}"
	fi
}

complete -F _hookctl hookctl
