#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libhookchain as a shared library, and the sample agent that is built on it.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

library=$HOOKCHAIN_OUT/lib/libhookchain.so

add_veths()
{
	local n

	for n; do
		echo "link add v$n type veth peer w$n"
	done | ip -b -
}

# start_agent ARG...: returns once it has attached. Its further lines can be read from $output.
start_agent()
{
	local line

	exec {output}< <(exec hookchain-agent "$@")
	agent=$!
	read -r -t 60 -u "$output" line
	expect "$line" attached
}

kill_agent()
{
	kill -KILL "$agent"
	wait "$agent" 2>/dev/null || :
	exec {output}<&-
}

no_entries()
{
	[ "$(hookctl -j show)" = '[]' ]
}

# Prints how many pipelines there are, and then each distinct list of entries.
census()
{
	json '[length, (map([.entries[] | [.name, .flags]]) | unique[])]' show
}

test_exports_are_the_headers_functions_and_are_versioned()
{
	local header=$HOOKCHAIN_OUT/include/hookchain/libhookchain.h

	objdump -pT "$library" >"$tmp/dump"
	expect "$(awk '$1 == "SONAME" { print $2 }' "$tmp/dump")" libhookchain.so.0
	expect "$(awk '$4 == ".text" && $6 ~ /^LIBHOOKCHAIN_0\.[12]$/ { print $7 }' "$tmp/dump" | sort)" \
		"$(sed -En 's/^[a-z].*\b(hc_\w+)\(.*/\1/p' "$header" | sort)"
}

test_a_newer_program_works_unless_it_sets_a_newer_field()
{
	refused 1 'not supported' op_size 8 1
	refused 1 'Invalid argument' op_size -24 0
	no_entries
	op_size 8 0
	expect "$(pipeline lo ingress '.placements[].position')" first
}

test_restarts_leave_one_bound_entry_on_each_device()
{
	add_veths {0..9}
	for _ in {1..20}; do
		start_agent "$agent_object" v{0..9}
		kill_agent
	done
	wait_until no_entries
	start_agent "$agent_object" v{0..9}
	expect "$(census)" '[10,[["agent",["observer","bound"]]]]'
}

test_restarts_leave_one_named_entry_on_each_device()
{
	add_veths {0..9}
	for _ in {1..20}; do
		start_agent -p "$agent_object" v{0..9}
		kill_agent
	done
	expect "$(census)" '[10,[["agent",["observer"]]]]'
}

test_agent_covers_new_devices_and_reports_events()
{
	start_agent "$agent_object" 'eth*'
	add_peer 0
	send ingress count 3
	expect "$(entry eth0 ingress bpf:agent .stats.seen)" 3
	hookctl attach dev eth0 egress name other filter ip drop
	timeout 60 grep -qx 'add eth0 egress other by hookctl' <&"$output"
	hookctl detach dev eth0 egress name other
	kill_agent
	wait_until no_entries
}

test_agent_names_the_device_at_fault_and_attaches_nothing()
{
	add_veths 0 2
	refused 1 'agent: v1: ' hookchain-agent -p "$agent_object" v0 v1 v2
	no_entries
}

run_tests "$@"
