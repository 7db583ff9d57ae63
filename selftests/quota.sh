#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A user namespace pays for its memory, and can cause only so much work.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

full='come to at most 262144'

# placements DEV FIRST LAST
placements()
{
	seq -f "place dev $1 ingress tcx:%g first" "$2" "$3" | as_container hookctl apply -
}

add_filter()
{
	as_container tc filter add dev eth0 ingress pref "$1" matchall action continue
}

# 511 placements and one filter weigh (511 + 1) * (1 + 511).
fill_container()
{
	add_container
	as_container tc qdisc add dev eth0 clsact
	placements eth0 1 300
	placements eth0 301 511
	add_filter 1
}

test_full_container_is_refused_whatever_it_adds()
{
	local before

	fill_container
	before=$(hookctl -n peer0 show)
	refused 2 "$full" placements eth0 512 512
	refused 2 "$full" as_container hookctl attach dev lo egress name f filter ip drop
	refused 2 'too long' add_filter 2
	refused 1 'too long' as_container nft \
		'table netdev t { chain c { type filter hook egress device eth0 priority 0; }; }'
	refused 2 "$full" as_container unshare --map-root-user --net \
		hookctl place dev lo ingress tc first
	expect "$(hookctl -n peer0 show)" "$before"
}

test_full_container_hinders_neither_the_host_nor_another()
{
	fill_container
	hookctl -n peer0 attach dev eth0 ingress name host filter 'port 9001' drop
	expect_passed egress '1 0' 9000,9001
	unshare --map-root-user --net hookctl place dev lo ingress tc first
}

test_removal_makes_room()
{
	fill_container
	case $1 in
	unplace) seq -f 'unplace dev eth0 ingress tcx:%g' 511 | as_container hookctl apply - ;;
	flush) as_container hookctl flush owner admin ;;
	filter) as_container tc filter del dev eth0 ingress pref 1 ;;
	qdisc) as_container tc qdisc del dev eth0 clsact ;;
	delete) ip link del eth0 ;;
	move) ip -n peer0 link set eth0 netns $$ name moved ;;
	esac
	placements lo 1 20
}
variants test_removal_makes_room unplace flush filter qdisc delete move

# With 511 bytes and a star in front, a selector weighs 512. Filters in a span count one by one.
test_selector_that_is_slow_to_match_weighs_its_length()
{
	local filter='filter add dev eth0 ingress pref %g matchall action continue'

	add_container
	as_container hookctl place dev eth0 ingress "tc:*$(printf %0510d 0)" first
	{ echo qdisc add dev eth0 clsact; seq -f "$filter" 510; } | as_container tc -b -
	refused 2 'too long' add_filter 511
	expect_listed ingress tc:1-510 eth0 peer0
}

# Three chains and 400 placements weigh (3 * 8 + 400) * (1 + 400). A fourth would double that.
test_chains_weigh_the_pipelines_that_a_batch_builds_for_them()
{
	local chain='add chain netdev t c%g { type filter hook ingress device eth0 priority 0; }'

	add_container
	placements eth0 1 400
	{ echo add table netdev t; seq -f "$chain" 4; } >"$tmp/batch"
	refused 1 'too long' as_container nft -f "$tmp/batch"
	expect "$(as_container nft list ruleset)" ''
	head -n 4 "$tmp/batch" | as_container nft -f -
	expect_listed ingress 'nft:netdev/t/c3 nft:netdev/t/c2 nft:netdev/t/c1' eth0 peer0
}

test_selector_that_reads_itself_again_and_again_is_refused()
{
	local brackets

	add_container
	printf -v brackets '[%.0s' {1..526}
	refused 2 "$full" as_container hookctl place dev eth0 ingress "nft:*$brackets" first
}

test_one_users_containers_share_a_quota()
{
	local as_user=(setpriv --reuid 1000 --regid 1000 --clear-groups unshare --map-root-user --net)
	local copy=$TMPDIR/hookctl output heavy

	# The user may not be able to reach the original.
	install "$(command -v hookctl)" "$copy"
	defer rm "$copy"
	heavy="$copy place dev lo ingress 'tc:*$(printf '[%.0s' {1..400})' first"
	exec {output}< <(exec "${as_user[@]}" sh -c "$heavy && echo && exec sleep inf")
	read -r -u "$output"
	refused 2 "$full" "${as_user[@]}" sh -c "$heavy"
	unshare --map-root-user --net sh -c "$heavy"
}

test_transaction_that_walks_too_far_is_refused()
{
	local before

	add_container
	placements eth0 1 300
	before=$(hookctl -n peer0 show)
	printf 'place dev eth0 ingress tcx:1 last\n%.0s' {1..2000} >"$tmp/same"
	refused 2 'too much for one transaction' as_container hookctl apply "$tmp/same"
	refused 2 'too much for one transaction' as_container hookctl apply "$tmp/same" dry-run
	expect "$(hookctl -n peer0 show)" "$before"
	hookctl -n peer0 apply "$tmp/same"
}

test_device_that_does_not_fit_is_closed_until_it_does()
{
	fill_container
	as_container hookctl attach dev wan0 ingress name guard filter ip drop standing
	as_container ip link add wan0 type dummy
	has_mode closed ingress wan0 peer0
	as_container tc qdisc del dev eth0 clsact
	wait_until has_mode loop ingress wan0 peer0
	expect "$listed" bpf:guard
}

# An entry, its counters and its slot take more than 300 bytes.
test_entries_are_charged_to_their_cgroup()
{
	local group=/sys/fs/cgroup/quota

	add_container
	printf 'link add d%s type dummy\n' {1..100} | ip -n peer0 -b -
	printf 'attach dev d* ingress name f%s filter ip drop\n' {1..20} >"$tmp/lines"
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	defer rmdir $group
	(
		echo $BASHPID >$group/cgroup.procs
		as_container hookctl apply "$tmp/lines"
	)
	refused 1 unavailable tee $group/memory.reclaim <<<1G
	wait_until is_charged $group -gt $((2000 * 300))
	as_container hookctl flush owner admin
	wait_until is_charged $group -lt $((2000 * 150))
}

# is_charged GROUP OPERATOR BYTES
is_charged()
{
	test "$(sed -n 's/^kernel //p' "$1/memory.stat")" "$2" "$3"
}

test_device_that_sheds_its_chains_in_a_move_keeps_its_programs()
{
	add_peer 0
	add_ns other
	mkprog x
	add_tcx eth0 ingress x
	add_nft eth0 ingress a
	add_nft eth0 ingress b
	ip link set eth0 netns other
	expect_listed ingress tcx:x eth0 other
	expect_match "$mode" '@(loop|jit)'
}

run_tests "$@"
