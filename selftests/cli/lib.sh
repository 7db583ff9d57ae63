# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of hookctl and libhookchain share.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2034 # The tests read these variables.
assorted=$HOOKCHAIN_OUT/selftests/cli/assorted.bpf.o
# shellcheck disable=SC2034
agent_object=$HOOKCHAIN_OUT/samples/agent/agent.bpf.o

add_dummies()
{
	printf 'link add %s type dummy\n' "$@" | ip -b -
}

# state: all that hookctl can change, generations included. Modes and engines change by themselves.
state()
{
	local json

	json=$(hookctl -j -d show)
	json=${json//'"engine":"stock"'/'"engine":"native"'}
	json=${json//'"engine":"lookup"'/'"engine":"native"'}
	echo "${json//'"mode":"loop"'/'"mode":"jit"'}"
}

# shape: the same, without what a line gets anew each time that it is made.
shape()
{
	json 'map(del(.generation, .mode, ((.entries, .attachments)[]? | .id, .prog_id)))' -d show
}

# json JQ ARG...: apply JQ to the output of "hookctl -j ARG...".
json()
{
	hookctl -j "${@:2}" | jq -c "$1"
}

# listening: whether a socket in this namespace has joined a generic netlink group.
listening()
{
	awk '$2 == 16 && $4 !~ /^0+$/ { found = 1 } END { exit !found }' /proc/self/net/netlink
}
