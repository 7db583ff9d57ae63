# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the kernel's own features share. They follow packets as the parity tests do.
# They read hookctl's text, because an emulated guest takes most of a second to start jq.

# shellcheck source=selftests/cli/lib.sh
. "${BASH_SOURCE[0]%/*}/../cli/lib.sh"
# shellcheck source=selftests/tools/parity.sh
. "${BASH_SOURCE[0]%/*}/../tools/parity.sh"

modules=$HOOKCHAIN_OUT/modules/${KERNEL_BUILD##*/}
objects=$HOOKCHAIN_OUT/selftests/features
# shellcheck disable=SC2034 # The tests read these variables.
{
	sample_module=$modules/samples/module/hookchain_sample.ko
	placed_hook=$modules/selftests/features/placed_hook.ko
	mock_nic=$modules/selftests/features/mock_nic.ko
	declare -A point_ids=([ingress]=0 [egress]=1 [xmit]=2) verdict_ids=([cont]=0 [drop]=2)
}
declare -A ids=() counts=() notes=()

# change_on DEV POINT 'VERB WORD...'...: hookctl commands for that point.
change_on()
{
	local line batch=''

	for line in "${@:3}"; do
		batch+="${line%% *} dev $1 $2 ${line#* }"$'\n'
	done
	hookctl -b - <<<"$batch"
}

change()
{
	change_on eth0 "$@"
}

# add_bpf POINT 'NAME [WORD...]'...: attach mkprog's programs to eth0.
add_bpf()
{
	local specs=("${@:2}")

	change "$1" "${specs[@]/#/attach pinned $bpf/}"
}

# place POINT 'SELECTOR [WORD...]'...
place()
{
	local specs=("${@:2}")

	change "$1" "${specs[@]/#/place }"
}

# setup_kinds [PROGRAM...]: setup, with the logging programs that add_kind needs.
# shellcheck disable=SC2120
setup_kinds()
{
	setup 'x log name' 'tc log name' 'nft log name' 'b log name' "$@"
}

# add_kind POINT KIND...: tcx:x, tc:1/bpf/tc, nft:netdev/t/nft or bpf:b on eth0.
add_kind()
{
	local kind

	for kind in "${@:2}"; do
		case $kind in
		tcx) add_tcx eth0 "$1" x ;;
		tc) add_tc eth0 "$1" 1 tc ;;
		nft) add_nft eth0 "$1" nft 'dup to nft' ;;
		bpf) add_bpf "$1" b ;;
		esac
	done
}

del_kind()
{
	case $2 in
	tcx) del_tcx eth0 "$1" ;;
	tc) tc filter del dev eth0 "$1" pref 1 ;;
	nft) nft delete table netdev t ;;
	bpf) change "$1" 'detach name b' ;;
	esac
}

# Namespace peer0, as add_peer makes it, but owned by a container's user namespace.
add_container()
{
	exec {container_output}< <(exec unshare --map-root-user --net sh -c 'echo; exec sleep inf')
	container=$!
	read -r -u "$container_output"
	ip -b - <<-END
	netns attach peer0 $container
	link add eth0 up type veth peer eth0 address 02:00:0a:00:00:02 netns peer0
	address add 10.0.0.1/24 dev eth0
	neighbour add 10.0.0.2 lladdr 02:00:0a:00:00:02 dev eth0
	END
	ip -n peer0 -b - <<-END
	link set eth0 addrgenmode none
	link set eth0 up
	address add 10.0.0.2/24 dev eth0
	END
	wait_link eth0
}

as_container()
{
	nsenter --target "$container" --user --net --preserve-credentials "$@"
}

# load_programs: pin those of programs.bpf.c in $bpf/programs, and its maps in $bpf/maps.
load_programs()
{
	bpftool prog loadall "$objects/programs.bpf.o" "$bpf/programs" pinmaps "$bpf/maps"
}

# These pin the programs of bypass.bpf.c and xmit.bpf.c in $bpf.
load_bypass()
{
	bpftool prog loadall "$objects/bypass.bpf.o" "$bpf"
}

load_xmit()
{
	bpftool prog loadall "$objects/xmit.bpf.o" "$bpf" pinmaps "$bpf/xmit_maps"
}

# load_module FILE [PARAMETER...]: until the case ends, or until unload_module FILE.
load_module()
{
	insmod "$@"
	defer unload_module "$1"
}

unload_module()
{
	local name=${1##*/}

	[ ! -d "/sys/module/${name%.ko}" ] || rmmod "$1"
}

# look POINT [DEV [NETNS]]: read a pipeline into $generation, $mode, $listed (KIND:NAME...)
# and $placed (a line each). $ids, $counts (seen cont ok drop taken skipped) and $notes are
# indexed by KIND:NAME.
# shellcheck disable=SC2034 # The tests read these variables.
look()
{
	local words key

	ids=() counts=() notes=() listed='' placed=''
	hookctl ${3:+-n "$3"} -s -d show dev "${2:-eth0}" "$1" >"$tmp/look"
	{
		read -r _ _ _ generation _ mode _
		while read -r -a words && [ "${words[2]:-}" != standing ]; do
			key=${words[1]:-}:${words[2]:-}
			case ${words[0]:-} in
			place) placed+=${placed:+$'\n'}${words[*]:1} ;;
			[0-9]*)
				listed+=${listed:+ }$key
				ids[$key]=${words[0]} counts[$key]=${words[*]:3:6}
				notes[$key]=${words[*]:9}
				;;
			esac
		done
	} <"$tmp/look"
}

# expect_listed POINT 'KIND:NAME...' [DEV [NETNS]]
expect_listed()
{
	look "$1" "${@:3}"
	expect "$listed" "$2" "$1, from line ${BASH_LINENO[0]}"
}

# expect_order POINT 'NAME...': show lists these, by the last part of each name, and a packet
# meets them in that order.
expect_order()
{
	local key last_parts=()

	look "$1"
	for key in $listed; do
		last_parts+=("${key##*[:/]}")
	done
	expect "${last_parts[*]}" "$2" "$1 as shown, from line ${BASH_LINENO[0]}"
	expect_story "$1" "$2 delivered"
}

# has_mode MODE POINT [DEV]
has_mode()
{
	look "${@:2}"
	[ "$mode" = "$1" ]
}

# has_dropped KIND:NAME POINT [DEV]
has_dropped()
{
	local drops

	look "${@:2}"
	read -r _ _ _ drops _ <<<"${counts[$1]}"
	((drops))
}

# expect_passed POINT 'N...' PORT[,PORT...] [WORD...]: how many packets reach each port.
expect_passed()
{
	local got=() copies

	route_of "$1"
	settle
	traffic "${route[@]}" port "${@:3}" >"$tmp/traffic"
	while read -r _ _ _ _ copies _; do
		got+=("$copies")
	done <"$tmp/traffic"
	expect "${got[*]}" "$2" "$1 ports $3, from line ${BASH_LINENO[0]}"
}

# flood POINT CPU...: start_traffic, behind the case's own commands so that those stay quick.
flood()
{
	local cpu

	for cpu in "${@:2}"; do
		start_traffic "$cpu" "$1"
	done
	renice -n 10 -p "${!traffic_jobs[@]}" >/dev/null
}

# expect_no_leak: stop the traffic, none of which may have arrived.
expect_no_leak()
{
	stop_traffic
	expect "$received" 0 "arrivals out of $sent, from line ${BASH_LINENO[0]}"
}

# programs_are_gone GLOB: no loaded BPF program has such a name.
programs_are_gone()
{
	[[ $(bpftool prog show) != *\ name\ $1\ * ]]
}

# start_monitor: its lines go to $tmp/events.
start_monitor()
{
	hookctl monitor >"$tmp/events" &
	# shellcheck disable=SC2034
	monitor=$!
	wait_until listening
}

# has_event GLOB
has_event()
{
	local line

	while IFS= read -r line; do
		# shellcheck disable=SC2053
		[[ $line != $1 ]] || return 0
	done <"$tmp/events"
	return 1
}

# borrow DEV NAME: bring a device from the initial namespace, until the case ends.
borrow()
{
	nsenter --target 1 --net ip link set "$1" netns $$ name "$2"
	defer ip link set "$2" netns 1 name "$1"
}

ifindex()
{
	echo "$(<"/sys/class/net/$1/ifindex")"
}

# load_steer DEV: pin steer.bpf.c as $bpf/steer, with DEV in its devmap. $xdp_tx, $xdp_redirect,
# $xdp_devmap and $xdp_broadcast become the ports that take a frame back, or to DEV.
# shellcheck disable=SC2034 # The tests read these variables.
load_steer()
{
	local index

	index=$(ifindex "$1")
	xdp_tx=20000 xdp_redirect=$((20100 + index)) xdp_devmap=20200 xdp_broadcast=20300
	bpftool batch file - >/dev/null <<-END
	prog load $objects/steer.bpf.o $bpf/steer pinmaps $bpf/steer_maps
	map update pinned $bpf/steer_maps/devices key 0 0 0 0 value $index 0 0 0
	END
}

# hold_queue DEV: what is sent from now on waits in DEV's qdisc, as a long frame has taken the
# tokens. It leaves with the first frame that is sent after release_queue DEV.
hold_queue()
{
	tc qdisc replace dev "$1" root handle 1: tbf limit 100000 rate 48bit burst 1450
	send_raw via packet dev "$1" size 1400
}

release_queue()
{
	tc qdisc replace dev "$1" root handle 1: tbf limit 100000 rate 1gbit burst 100000
}

# pktgen DEV SETTING...: send, and return when that is done.
pktgen()
{
	local setting control=/proc/net/pktgen

	echo rem_device_all >$control/kpktgend_0
	echo "add_device $1" >$control/kpktgend_0
	for setting in 'dst 10.0.0.2' "${@:2}"; do
		echo "$setting" >"$control/$1"
	done
	settle
	echo start >$control/pgctrl
}
