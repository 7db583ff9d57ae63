#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# first, last, before and after, on entries and on placements, and the cycles that they can form.
# modes: jit loop
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# default_order POINT [NAME]: that of add_kind's entries, perhaps without one.
default_order()
{
	local names=' x tc nft b '

	[ "$1" = ingress ] || names=' nft x tc b '
	[ ! "${2:-}" ] || names=${names/ $2 / }
	echo "${names:1:-1}"
}

declare -A name_of=([tcx]=x [tc]=tc [nft]=nft [bpf]=b)

test_entry_goes_before_or_after_each_kind()
{
	local kind name others replace="replace name n pinned $bpf/n"

	setup_kinds 'n log name'
	add_kind "$1" tcx tc nft bpf
	others=$(default_order "$1")
	change "$1" "$replace"
	expect_order "$1" "$others n"
	change "$1" "$replace first"
	expect_order "$1" "n $others"
	for kind in "${!name_of[@]}"; do
		name=${name_of[$kind]}
		change "$1" "$replace before $kind"
		expect_order "$1" "${others/$name/n $name}"
		change "$1" "$replace after $kind:*$name"
		expect_order "$1" "${others/$name/$name n}"
	done
}

test_placement_moves_each_kind()
{
	local kind name others

	setup_kinds
	add_kind "$1" tcx tc nft bpf
	for kind in "${!name_of[@]}"; do
		name=${name_of[$kind]}
		others=$(default_order "$1" "$name")
		place "$1" "$kind first"
		expect_order "$1" "$name $others"
		place "$1" "$kind last"
		expect_order "$1" "$others $name"
		change "$1" "unplace $kind"
	done
	expect_order "$1" "$(default_order "$1")"
}
each_direction test_entry_goes_before_or_after_each_kind test_placement_moves_each_kind

test_position_holds_when_the_other_entry_comes_later_or_again()
{
	local kind name

	setup_kinds 'n log name' 'z log name'
	for kind in "${!name_of[@]}"; do
		name=${name_of[$kind]}
		add_bpf ingress "z after $kind:*$name" "n before $kind:*$name"
		expect_listed ingress 'bpf:z bpf:n'
		add_kind ingress "$kind"
		del_kind ingress "$kind"
		add_kind ingress "$kind"
		expect_order ingress "n $name z"
		del_kind ingress "$kind"
		hookctl flush owner admin
	done
}

test_entry_follows_the_one_that_it_refers_to()
{
	setup_kinds 'two log name'
	add_kind ingress tcx tc nft
	add_tc eth0 ingress 2 two
	place ingress 'nft before tc:2/*'
	expect_order ingress 'x tc nft two'
	place ingress 'tc:2/* first'
	expect_order ingress 'nft two x tc'
	change ingress 'unplace nft' 'unplace tc:2/*' 'place tc before tcx'
	expect_order ingress 'tc two x nft'
}

test_tiers_come_in_order()
{
	setup_kinds 'z log name' 'f log name' 'o log name' 'm log name' 'ml log name'
	add_kind ingress tcx
	add_bpf ingress 'z last' 'ml mandatory last' b 'f first' 'o observer' 'm mandatory'
	expect_order ingress 'm o f x b z ml'
}

test_request_that_makes_a_cycle_is_refused_and_names_it()
{
	local before

	setup_kinds 'n log name'
	add_kind ingress tcx tc nft
	place ingress 'tcx after tc' 'tc after bpf:n' 'nft before tcx'
	before=$(state)
	refused 2 'cycle: bpf:n*tcx:x*tc:1/bpf/tc*bpf:n' add_bpf ingress 'n after tcx'
	refused 2 'cycle: tc:1/bpf/tc*nft:netdev/t/nft*tcx:x' place ingress 'tc after nft'
	expect "$(state)" "$before"
	expect_order ingress 'tc nft x'
}

test_cycle_that_a_subsystem_completes_suspends_the_newest_position()
{
	local name=${name_of[$1]}

	setup_kinds 'n log name'
	place ingress "$1 after bpf:b"
	add_bpf ingress "b after $1"
	add_kind ingress "$1"
	expect_order ingress "b $name"
	expect_match "${notes[bpf:b]}" '*suspended*'
	add_bpf ingress 'n first'
	expect_order ingress "n b $name"
	change ingress "unplace $1"
	expect_order ingress "n $name b"
	expect_match "${notes[bpf:b]}" "after $1 owner *"
}
variants test_cycle_that_a_subsystem_completes_suspends_the_newest_position tcx tc nft

orders=('tcx tc nft' 'tcx nft tc' 'tc tcx nft' 'tc nft tcx' 'nft tcx tc' 'nft tc tcx')

test_order_does_not_depend_on_who_came_first()
{
	local kinds kind

	setup_kinds
	place ingress 'nft first' 'tcx after tc'
	for kinds in "${orders[@]}"; do
		# shellcheck disable=SC2086
		add_kind ingress $kinds
		expect_order ingress 'nft tc x'
		for kind in $kinds; do
			del_kind ingress "$kind"
		done
	done
}

# Each kind logs only if it finds the headers, tag, protocol and lengths that stock shows it.
test_each_kind_sees_a_right_packet_in_all_six_orders()
{
	local first second third kinds wire=64 tag='' match='protocol ip flower'
	local mac=02:00:0a:00:00:02
	local -A sees

	[ "$1" = egress ] || wire=50 mac=02:00:0a:00:00:01
	if [ "$2" = tagged ]; then
		tag='vlan id 7' match='protocol 802.1q flower vlan_id 7 vlan_ethtype ip'
	fi
	setup 'type log ethertype' 'wire log wire-length' 'meta log meta' 'nft log name' \
		'flower action log name' 'push edit push-vlan' 'pop edit pop-vlan'
	[ ! "$tag" ] || add_bpf "$1" 'push first' 'pop last'
	add_tcx eth0 "$1" type wire meta
	add_filters eth0 "$1" "pref 1 $(da type)" "pref 2 $(da wire)" "pref 3 $(da meta)" \
		"pref 4 $match ip_proto udp dst_port 9000 action bpf pinned $bpf/flower continue"
	add_nft eth0 "$1" c "ether daddr $mac $tag udp dport 9000 dup to nft"
	sees[tcx]="type=0800 wire=$wire meta=0"
	sees[tc]="${sees[tcx]} flower" sees[nft]=nft

	for kinds in "${orders[@]}"; do
		read -r first second third <<<"$kinds"
		place "$1" "$first first" "$third last" "$second after $first"
		[ ! "$tag" ] || place "$1" "bpf:push before $first" "bpf:pop after $third"
		expect_story "$1" "${sees[$first]} ${sees[$second]} ${sees[$third]} delivered"
		change "$1" "unplace $second"
	done
}
variants test_each_kind_sees_a_right_packet_in_all_six_orders {in,e}'gress '{plain,tagged}

run_tests "$@"
