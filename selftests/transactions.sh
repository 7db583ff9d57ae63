#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A transaction changes any number of entries and devices, all or nothing.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# for_each FORMAT WORD...: a line for each WORD, which stands for every @ in FORMAT.
for_each()
{
	local word

	for word in "${@:2}"; do
		echo "${1//@/$word}"
	done
}

# count TEXT: how many lines of show have it.
count()
{
	hookctl -d show >"$tmp/show"
	grep -cF "$1" "$tmp/show" || [ $? = 1 ]
}

test_failure_of_any_kind_undoes_every_line()
{
	local before line
	local -A faults=(
		['attach dev absent ingress name n filter ip drop']='no device named absent'
		['attach dev d1 egress name new filter ip drop']='already exists'
		['detach dev d0 ingress name gone']='no bpf entry'
		['detach dev d1 ingress name safe']='protected by owner A'
		['place dev d0 egress tc last if-generation 99']='generation is 1, not 99'
		['place dev d1 egress bpf:new before bpf:next']=cycle
	)

	add_dummies d0 d1
	hookctl apply - <<-END
	attach dev d0 ingress name kept filter ip drop
	attach dev d0 ingress name gone filter ip drop
	attach dev d1 ingress name safe filter ip drop protected owner A
	place dev d0 egress tc first
	place dev d* ingress tcx first owner B
	END
	before=$(state)
	for line in "${!faults[@]}"; do
		refused 2 ":8: ${line%% *} dev *${faults[$line]}" hookctl apply - <<-END
		replace dev d0 ingress name kept filter arp ok last
		detach dev d0 ingress name gone
		unplace dev d0 egress tc
		flush owner B
		attach dev d? ingress name everywhere filter ip drop
		attach dev d1 egress name new filter ip drop
		attach dev d1 egress name next filter ip drop before bpf:new
		$line
		END
		expect "$(state)" "$before" "$line"
	done
}

test_lines_apply_in_order_as_one_generation_and_dry_run_foretells_it()
{
	local foretold

	setup_kinds
	add_kind ingress tcx tc nft
	look ingress
	for_each "@ if-generation $generation" \
		"attach dev eth0 ingress name b pinned $bpf/x after tc" \
		'attach dev eth0 ingress name brief filter ip drop' \
		"replace dev eth0 ingress name b pinned $bpf/b" \
		'detach dev eth0 ingress name brief' \
		'place dev eth0 ingress tcx last' >"$tmp/lines"
	foretold=$(json '.[] | [.generation, .entries[].name]' apply "$tmp/lines" dry-run)
	expect "$foretold" "[$((generation + 1)),\"1/bpf/tc\",\"b\",\"netdev/t/nft\",\"x\"]"
	expect_order ingress 'x tc nft'
	hookctl apply "$tmp/lines"
	expect_order ingress 'tc b nft x'
	expect_match "$foretold" "\[$generation,*"

	# Any interface makes a generation stale.
	del_kind ingress nft
	refused 2 generation change ingress "detach name b if-generation $generation"
}

test_device_that_is_deleted_is_named_or_passed_over()
{
	for_each 'link add v@ type veth peer w@' {1..50} | ip -b -
	ip -b - <<<$'link del v25\nlink add w25 type dummy'
	for_each 'replace dev @ ingress name policy filter ip drop' {v,w}{1..50} >"$tmp/lines"
	refused 2 'lines:25: replace dev v25 *no device' hookctl apply "$tmp/lines"
	expect "$(count policy)" 0
	hookctl apply "$tmp/lines" skip-missing
	expect "$(count policy)" 99

	for_each 'link del v@' {1..10} | ip -b - &
	while kill -0 $! 2>/dev/null; do
		hookctl apply "$tmp/lines" skip-missing
	done
	wait $!
	expect "$(count policy)" 79
}

test_flush_removes_one_owners_lines_as_dry_run_lists_them()
{
	local others

	add_dummies d{1..50}
	{
		for_each 'attach dev d@ ingress name b filter ip drop owner B' {1..50}
		echo 'place dev lxc* ingress tc first owner B'
	} | hookctl apply -
	others=$(hookctl -d show | grep -v generation)
	{
		for_each 'attach dev d@ ingress name a filter ip drop protected owner A' {1..50}
		echo 'place dev d1 egress tc required owner A'
		echo 'attach dev wan0 ingress name w filter ip drop standing owner A'
	} | hookctl apply -

	hookctl flush owner A dry-run >"$tmp/plan"
	expect "$(awk '/^[^ ]/ { dev = $1 } /would/ { print dev, $2, $3 }' "$tmp/plan" | sort)" \
		"$({
			for_each 'd@ remove bpf:a' {1..50}
			for_each @ 'd1 remove place' 'wan0 remove bpf:w'
		} | sort)"
	expect "$(count 'owner A')" 52
	hookctl flush owner A
	expect "$(hookctl -d show | grep -v generation)" "$others"
}

test_two_entries_are_swapped_together_10000_times()
{
	local n

	add_peer 0
	mkprog 'marks_1 mark 1' 'marks_2 mark 2'
	load_programs
	for n in 1 2; do
		for_each 'replace dev eth0 ingress @' "name writer pinned $bpf/marks_$n" \
			"name reader pinned $bpf/programs/needs_mark_$n" >"$tmp/$n"
	done
	hookctl apply "$tmp/1"
	flood ingress 1
	printf "apply $tmp/2\napply $tmp/1%.0s\n" {1..5000} | hookctl -b -
	stop_traffic
	look ingress
	expect "$generation $lost $duplicates" '10001 0 0'
	expect "${counts[bpf:reader]}" "$sent $sent 0 0 0 0"
	(($(runs marks_1) && $(runs marks_2))) || fail 'the traffic missed a version'
}

# Below 1280 bytes a device has no IPv6 state, which makes it much cheaper to add and delete.
test_one_transaction_covers_10000_devices()
{
	printf 'link add d%s mtu 1000 type dummy\n' {1..10000} | ip -b -
	printf 'attach dev d%s ingress name policy filter ip drop\n' {1..10001} >"$tmp/lines"
	refused 2 'lines:10001: attach dev d10001' hookctl apply "$tmp/lines"
	expect "$(count policy)" 0
	hookctl apply "$tmp/lines" skip-missing
	expect "$(count policy)" 10000
	hookctl flush owner admin
	expect "$(count policy)" 0
}

run_tests "$@"
