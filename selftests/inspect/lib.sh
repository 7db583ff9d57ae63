# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of show, check, metrics and trace share.

# shellcheck source=selftests/features/lib.sh
. "${BASH_SOURCE[0]%/*}/../features/lib.sh"

# shellcheck disable=SC2034 # The tests read it.
hostile=$'a"\';>marker #\\*\n\e[2J\xff\xc2\x9b $(b)'
declare -A tracers=()

# start_tracer NAME COMMAND...: returns once it traces. Its output goes to $tmp/NAME.
start_tracer()
{
	local errors line

	exec {errors}< <(exec "${@:2}" 2>&1 >"$tmp/$1")
	tracers[$1]=$!
	read -r -u "$errors" line
	expect "$line" 'hookctl: tracing'
}

# start_trace WORD...
# shellcheck disable=SC2120
start_trace()
{
	start_tracer trace hookctl trace "$@"
}

# stop_trace [NAME]
stop_trace()
{
	kill "${tracers[${1:-trace}]}"
	wait "${tracers[${1:-trace}]}"
}

# expect_trace [NAME] <LINES: stop the trace, and compare it without times, packets' summaries
# and alignment.
# shellcheck disable=SC2120
expect_trace()
{
	local words story=''

	stop_trace "$@"
	while read -r -a words; do
		[ "${words[1]}" != packet ] || words=("${words[@]:1:4}")
		story+=${story:+$'\n'}${words[*]}
	done <"$tmp/${1:-trace}"
	expect $'\n'"$story" $'\n'"$(</dev/stdin)" "trace, from line ${BASH_LINENO[0]}"
}

# expect_healthy [OPTION...]
expect_healthy()
{
	local output status=0

	output=$(hookctl "$@" check 2>&1) || status=$?
	expect "$status: $output" '0: ' "check, from line ${BASH_LINENO[0]}"
}

# expect_findings [-n NETNS] GLOB...: check reports just these, and sets $fixes to its commands.
expect_findings()
{
	local line findings=() options=() status=0 i

	[ "$1" != -n ] || { options=("$1" "$2") && shift 2; }
	hookctl "${options[@]}" check >"$tmp/check" || status=$?
	fixes=()
	while IFS= read -r line; do
		case $line in
		'  fix: '*) fixes+=("${line#*: }") ;;
		*) findings+=("$line") ;;
		esac
	done <"$tmp/check"

	expect "$status ${#findings[@]} ${#fixes[@]}" "3 $# $#" \
		"from line ${BASH_LINENO[0]}, status, findings and fixes of"$'\n'"$(<"$tmp/check")"$'\n'
	for i in "${!findings[@]}"; do
		expect_match "${findings[i]}" "${*:i + 1:1}" "from line ${BASH_LINENO[0]}"
	done
}

# fix [OPTION...]: run those commands, after which check has nothing to say.
fix()
{
	local command

	for command in "${fixes[@]}"; do
		eval "$command"
	done
	expect_healthy "$@"
}

# expect_harmless FILE: valid UTF-8, and no control character but the ends of lines.
expect_harmless()
{
	local line

	while IFS= read -r line; do
		[[ $line != *[$'\x01'-$'\x1f\x7f\xff']* && $line != *$'\xc2\x9b'* ]] ||
			fail "line ${BASH_LINENO[0]}: $1 has ${line@Q}"
	done <"$1"
}

# load_xdp: pin a program that passes the tests' usual packets as $bpf/steer.
load_xdp()
{
	load_steer lo
}

add_fake_switch()
{
	load_module "$modules/selftests/features/fake_switch.ko"
	ip link add "$1" type fake_switch
}
