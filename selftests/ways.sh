#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No way of sending gets past a mandatory egress entry, a closed point or an xmit entry.
# parity_ways.sh has the columns for no policy, and for tcx, tc and nft without the option.
# modes: jit loop
# shellcheck source=selftests/features/ways.sh
. "$(dirname "$0")/features/ways.sh"

declare -A seen=()

# on_lines 'VERB POINT WORD...'...: hookctl commands for each guarded device.
on_lines()
{
	local line

	for line; do
		on_guarded "${line%% *} dev DEV ${line#* }"
	done | hookctl -b -
}

# guard KIND drop|cont POINT [OPTION]: unguard KIND takes it away.
guard()
{
	local never='ether proto 1' program

	case $1:$2 in
	tcx:* | tc:* | nft:*) "guard_$1" "$2"; return ;;
	module:*)
		load_module "$placed_hook" devs=eth0,eth1 point="${point_ids[$3]}" \
			verdict="${verdict_ids[$2]}" ${4:+flags=1}
		return
		;;
	bpf:*) program="pinned $bpf/policy_$2" ;;
	xdp:*) program="pinned $bpf/${2/cont/pass}" ;;
	filter:drop) program="filter '' drop" ;;
	filter:cont) program="filter '$never' drop" ;;
	esac
	on_lines "attach $3 name $1 $program owner $1 ${4:-}"
}

unguard()
{
	case $1 in
	tcx | tc | nft) "unguard_$1" ;;
	module) unload_module "$placed_hook" ;;
	*) hookctl flush owner "$1" ;;
	esac
}

# read_seen: fills $seen, by POINT:KIND, with the sum over the guarded devices. A bpf entry's
# name stands for its kind.
read_seen()
{
	local words point key

	seen=()
	hookctl -s show >"$tmp/show"
	while read -r -a words; do
		case ${words[0]:-}:${words[1]:-} in
		eth[01]:egress | eth[01]:xmit) point=${words[1]} ;;
		eth*) point='' ;;
		[0-9]*)
			key=$point:${words[1]/bpf/${words[2]}}
			[ ! "$point" ] || seen[$key]=$((${seen[$key]:-0} + words[3]))
			;;
		esac
	done <"$tmp/show"
}

# measure_drop KIND POINT PASSING [OPTION]: a column, whose entry counts each frame that it stops.
measure_drop()
{
	guard "$1" drop "$2" "${4:-}"
	measure "$1" "$3"
	read_seen
	check "${seen[$2:$1]}" "$stopped" "frames that $1 has seen"
	unguard "$1"
}

test_entries_that_are_not_mandatory_miss_what_goes_round_egress()
{
	setup_ways
	measure_drop bpf egress bpf
	measure_drop filter egress bpf optional
	measure_drop module egress module

	# A mandatory entry brings every frame to the pipeline, but not to the other entries.
	guard filter cont egress
	measure_drop tcx egress tcx
	measure_drop nft egress nft
	print_table "Frames, out of $frames, that pass a drop on egress that is not mandatory"
}

test_no_frame_passes_a_mandatory_drop()
{
	local kind

	setup_ways
	on_lines 'place egress '{tcx,tc,nft}' mandatory'
	for kind in tcx tc nft filter; do
		measure_drop $kind egress none
	done
	measure_drop bpf egress none mandatory
	measure_drop module egress none mandatory
	print_table "Frames, out of $frames, that pass a mandatory drop on egress"
}

test_no_frame_passes_a_drop_at_xmit_or_a_closed_point()
{
	local kind point

	setup_ways
	load_xmit
	for kind in xdp bpf filter module; do
		measure_drop $kind xmit none
	done
	for point in egress xmit; do
		on_lines "place $point bpf:absent required"
		measure "no $point" none
		on_lines "unplace $point bpf:absent"
	done
	measure reopened all
	print_table "Frames, out of $frames, that pass a drop at xmit, or a closed point"
}

test_each_frame_meets_each_entry_once()
{
	local way key kind total=0

	setup_ways
	load_xmit
	# Alone, an XDP program needs no skbs.
	guard xdp cont xmit
	measure 'xdp alone' all
	read_seen
	check "${seen[xmit:xdp]}" $((frames * ${#ways[@]})) 'frames that xdp has seen alone'
	unguard xdp

	on_lines 'place egress '{tcx,tc,nft}' mandatory'
	for kind in tcx tc nft filter bpf module; do
		guard $kind cont egress mandatory
	done
	for kind in xdp filter bpf; do
		guard $kind cont xmit
	done
	columns+=(together)
	for way in "${ways[@]}"; do
		send_by together "$way"
		check "${cells[together,$way]}" $frames "together, $way"
		read_seen
		((total += frames))
		for key in egress:{tcx,tc,nft,filter,bpf,module} xmit:{xdp,filter,bpf}; do
			check "${seen[$key]}" $total "frames that $key has seen, up to $way"
		done
		((!${#faults[@]})) || fail "$(printf '%s\n' "${faults[@]}")"
	done
	print_table "Frames, out of $frames, that pass entries which let them"
}

run_tests "$@"
