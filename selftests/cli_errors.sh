#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hookctl names the cause of bad input, exits with 1 or 2, and changes nothing.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

# Gives the case something to damage, and the words that most of its commands start with.
setup()
{
	add_dummies d0
	hookctl attach dev d0 ingress name taken filter ip drop
	before=$(state)
	attach=(hookctl attach dev d0 ingress)
}

unchanged()
{
	expect "$(state)" "$before"
}

test_bad_commands_and_options_exit_1()
{
	refused 1 'Usage: ' hookctl
	refused 1 "unknown command 'sho'" hookctl sho
	refused 1 "unknown option '-x'" hookctl -x show
	refused 1 "option '-n' needs a value" hookctl -n
	refused 1 "network namespace 'nowhere': No such file" hookctl -n nowhere show
	refused 1 "'show' follows" hookctl -b /dev/null show
	refused 1 "expected 'dev DEV', not 'lo'" hookctl show lo
	refused 1 'cannot write the output' sh -c 'hookctl -j show >/dev/full'
}

test_bad_syntax_exits_1()
{
	setup
	refused 1 "a point*not 'ingres'" hookctl attach dev d0 ingres filter ip drop
	refused 1 "unknown keyword 'frist'" "${attach[@]}" filter ip drop frist
	refused 1 'missing a program' "${attach[@]}" name a
	refused 1 'a program is given twice' "${attach[@]}" id 1 id 2
	refused 1 'a position is given twice' "${attach[@]}" id 1 first last
	refused 1 "'ok' or 'drop'*not 'port'" "${attach[@]}" filter udp port 53 drop
	refused 1 "id is a number*not '-1'" "${attach[@]}" id -1
	refused 1 'the name is empty' "${attach[@]}" name '' id 1
	refused 1 'the name is longer than 63' "${attach[@]}" name "$(printf %064d 0)" id 1
	refused 1 "unknown kind 'xdp'" "${attach[@]}" id 1 on-ok skip tc,xdp
	refused 1 "unknown kind 'tcc'" hookctl place dev d0 ingress tcc:1 first
	refused 1 "missing 'name NAME'" hookctl replace dev d0 ingress filter ip ok
	refused 1 "unknown keyword 'first'" hookctl detach dev d0 ingress name taken first
	refused 1 "missing 'owner NAME'" hookctl flush
	unchanged
}

test_bad_files_and_expressions_exit_1()
{
	setup
	mkprog pin
	refused 1 "bad filter 'udp prot 53': *syntax error" "${attach[@]}" filter 'udp prot 53' drop
	refused 1 'rejects all packets' "${attach[@]}" filter 'ip and ip6' drop
	refused 1 "cannot open 'absent.o': No such file" "${attach[@]}" obj absent.o
	refused 1 'not a usable BPF object' "${attach[@]}" obj "$0"
	refused 1 'has 4 programs: choose one*prog count_in (sec tcx/ingress)' "${attach[@]}" obj "$assorted"
	refused 1 'has 2 programs in that section' "${attach[@]}" obj "$verdicts" sec tc
	refused 1 "no program named 'absent'" "${attach[@]}" obj "$verdicts" prog absent
	refused 1 'not in a BPF file system' "${attach[@]}" pinned "$verdicts"
	refused 1 'a pinned map or link' "${attach[@]}" pinned "$bpf/pin_runs"
	unchanged
}

test_refused_programs_exit_2()
{
	setup
	refused 2 'XDP programs run only at xmit' "${attach[@]}" obj "$assorted" sec xdp
	bpftool prog load "$agent_object" "$bpf/action" type action
	refused 2 'has type sched_act, not sched_cls or xdp' "${attach[@]}" pinned "$bpf/action"
	refused 2 'no program has id 999999' "${attach[@]}" id 999999
	refused 2 'the verifier refused*invalid access to packet' \
		"${attach[@]}" obj "$assorted" prog unchecked_read
	unchanged
}

test_refused_requests_exit_2()
{
	setup
	refused 2 'dev d9: *device' hookctl show dev d9
	refused 2 'attach dev d9 ingress name filter: *device' hookctl attach dev d9 ingress filter ip drop
	refused 2 'name taken: *exists' "${attach[@]}" name taken filter arp drop
	refused 2 'name absent: *no bpf entry' hookctl detach dev d0 ingress name absent
	refused 2 'ingress tc:1: *no *placement' hookctl unplace dev d0 ingress tc:1
	unchanged
}

test_no_privilege_exits_2()
{
	local powerless=(setpriv --bounding-set=-all hookctl)

	setup
	refused 2 CAP_NET_ADMIN "${powerless[@]}" show
	refused 2 CAP_NET_ADMIN "${powerless[@]}" monitor
	refused 2 CAP_NET_ADMIN "${powerless[@]}" detach dev d0 ingress name taken
	refused 2 CAP_BPF "${powerless[@]}" attach dev d0 ingress obj "$verdicts" prog ok
	unchanged
}

run_tests "$@"
