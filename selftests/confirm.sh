#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Changes that undo themselves unless hookctl confirm follows.
# shellcheck source=selftests/cli/lib.sh
. "$(dirname "$0")/cli/lib.sh"

lock_out='attach dev eth0 ingress name oops filter ip drop'

# note_watcher MESSAGE: sets $watcher from what hookctl said.
note_watcher()
{
	[[ $1 =~ process\ ([0-9]+)\ undoes ]] || fail "no watcher in: $1"
	watcher=${BASH_REMATCH[1]}
	defer stop_watcher "$watcher"
}

has_ended()
{
	local state

	! read -r _ _ state _ 2>/dev/null <"/proc/$1/stat" || [ "$state" = Z ]
}

stop_watcher()
{
	has_ended "$1" || kill "$1"
	wait_until has_ended "$1"
}

# try ARG...: run hookctl with more time to confirm than any case takes.
try()
{
	note_watcher "$(hookctl "$@" confirm 3600 2>&1)"
}

test_a_change_is_undone_when_its_time_is_up()
{
	add_peer 0
	note_watcher "$(hookctl apply - confirm 1 <<<"$lock_out" 2>&1)"
	wait_until has_ended "$watcher"
	expect "$(pipeline eth0 ingress '[.generation > 1, .entries]')" '[true,[]]'
	refused 2 'no change awaits confirmation' hookctl confirm
}

test_a_confirmed_change_stays()
{
	add_peer 0
	try apply - <<<"$lock_out"
	refused 2 'another change awaits confirmation' hookctl flush owner admin confirm 60
	refused 2 'no change awaits' hookctl -n peer0 confirm
	hookctl -n peer0 -b - <<<$'place dev eth0 ingress tc first confirm 3600\nconfirm' 2>/dev/null
	hookctl confirm
	wait_until has_ended "$watcher"
	send ingress
	expect "$received" 0
	refused 2 'no change awaits' hookctl confirm
}

test_the_watcher_outlives_the_session()
{
	local scope=/sys/fs/cgroup/session$$ session message

	add_peer 0
	mkdir "$scope"
	defer rmdir "$scope"
	# shellcheck disable=SC2016 # The inner shell expands them.
	exec 3< <(exec setsid bash -c 'echo 0 >"$1/cgroup.procs"; trap "" HUP
		hookctl $2 confirm 3600 2>&1; exec sleep infinity' - "$scope" "$lock_out")
	session=$!
	read -r -u 3 message
	note_watcher "$message"
	kill -HUP -- "-$session" "$watcher"
	kill -KILL -- "-$session"
	echo 1 >"$scope/cgroup.kill"
	wait_until has_ended "$session"
	send ingress
	expect "$received" 0
	stop_watcher "$watcher"
	send ingress
	expect "$received" 1
}

# Only hookctl's descriptors keep the programs, whose object file is gone.
test_undoing_brings_back_the_same_programs_terms_and_order()
{
	local before ids='[.[].entries[].prog_id]' programs

	add_dummies d0 d1
	cp "$verdicts" "$tmp/v.o"
	hookctl apply - <<-END
	attach dev d0 ingress name a obj $tmp/v.o prog ok protected owner other
	attach dev d* ingress name b filter arp ok optional
	attach dev d0 ingress name c obj $tmp/v.o prog drop
	attach dev d0 ingress name d filter ip ok optional owner agent
	attach dev d1 egress name e obj $tmp/v.o prog ok owner third
	place dev d0 ingress tc first
	place dev d0 ingress bpf:c disabled owner agent
	place dev d* ingress nft last
	END
	rm "$tmp/v.o"
	before=$(shape) programs=$(json "$ids" -d show)
	try "$1" - <<<"$(trial_for "$1")"
	[ "$(shape)" != "$before" ] || fail 'nothing was changed'
	stop_watcher "$watcher"
	expect "$(shape)" "$before"
	expect "$(json "$ids" -d show)" "$programs"
}
variants test_undoing_brings_back_the_same_programs_terms_and_order apply restore

trial_for()
{
	echo 'attach dev new* egress name f filter ip drop'
	echo 'place dev d0 ingress tc last'
	[ "$1" = restore ] || cat <<-END
	detach dev d0 ingress name a owner other
	replace dev d0 ingress name c filter ip drop first
	replace dev d1 egress name e filter ip drop standing
	unplace dev d* ingress nft
	END
}

test_undoing_leaves_later_changes_and_gets_past_obstacles()
{
	add_dummies d0 d1 d2
	hookctl apply - <<-END
	attach dev d0 ingress name a filter ip ok
	attach dev d1 ingress name a filter ip ok
	attach dev d2 ingress name a filter ip ok
	END
	try restore - <<<'attach dev d0 egress name oops filter ip drop'
	hookctl -b - <<-END
	attach dev d0 egress name later filter arp ok
	attach dev d2 ingress name a filter arp ok owner agent
	END
	ip -b - <<<$'link del d1\nlink set d0 name renamed'
	stop_watcher "$watcher"
	expect "$(json 'map([.dev, (.entries[] | .name, .owner)] | join(" "))' show)" \
		'["renamed a admin","renamed later admin","d2 a agent"]'
}

test_a_refused_change_leaves_nothing_pending()
{
	refused 2 'stdin:1: attach dev eth0 *no device' hookctl apply - confirm 60 <<<"$lock_out"
	refused 1 'at least 1 second' hookctl apply - confirm 0
	refused 1 "'confirm' is for the whole file" hookctl apply - <<<"$lock_out confirm 60"
	hookctl place dev lo ingress tc first confirm 60 dry-run >/dev/null
	refused 2 'no change awaits' hookctl confirm
}

run_tests "$@"
