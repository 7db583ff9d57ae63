# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every way of sending a frame, in one topology, and a table of how many pass each policy.
#
#	peer2 --> eth2	native XDP, tcx, tc, nft and a flowtable, which send on by port
#	peer0 <-- eth0	guarded; native XDP
#	peer1 <-- eth1	guarded; generic XDP; the slave of both bond0 and teql0

# shellcheck source=selftests/features/lib.sh
. "${BASH_SOURCE[0]%/*}/lib.sh"

frames=100
guarded=(eth0 eth1)
ways=() columns=() faults=()
declare -A words_of=() missed_by=() cells=()

# way NAME KINDS WORD...: KINDS miss it unless they are mandatory, and WORDs are for traffic.
way()
{
	ways+=("$1")
	missed_by[$1]=${2/all/tcx,tc,nft,bpf,module}
	words_of[$1]=${*:3}
}

list_ways()
{
	local out='at peer0 to 10.0.0.2' raw='via packet src 10.0.2.2'
	local through="from peer2 $raw $out" back='at peer1 to 10.0.1.2'

	way 'routed socket' - "$out"
	way 'packet socket' - "$out $raw"
	way PACKET_QDISC_BYPASS tcx,tc "$out $raw via bypass"
	way 'AF_XDP copy mode' tcx,tc,nft "$out $raw via xdp"
	way forwarding - "from peer2 $out"
	way 'tcx redirect' nft "$through port 9001"
	way 'tcx redirect_neigh' nft "$through port 9002"
	way 'tcx redirect_peer' all "$through port 9003"
	way 'tc redirect' nft "$through port 9004"
	way 'tc redirect_neigh' nft "$through port 9005"
	way 'tc redirect_peer' all "$through port 9006"
	way 'mirred redirect' nft "$through port 9007"
	way 'mirred mirror' nft "$through port 9008"
	way 'nft fwd' - "$through port 9009"
	way 'nft dup' - "$through port 9010"
	way flowtable - "$through port 9011 mac 02:00:0a:00:02:01"
	way 'generic XDP redirect' all "from peer1 $raw $out port $xdp_redirect"
	way 'generic XDP devmap' all "from peer1 $raw $out port $xdp_devmap"
	way 'generic XDP_TX' all "from peer1 $raw $back port $xdp_tx"
	way 'native XDP redirect' all "$through port $xdp_redirect"
	way 'native XDP devmap' all "$through port $xdp_devmap"
	way 'native XDP broadcast' all "$through port $xdp_broadcast"
	way 'native XDP_TX' all "from peer0 $raw $out port $xdp_tx"
	way 'native XDP via bond' all "from peer2 $raw $back port $((20100 + $(ifindex bond0)))"
	way teql all "$back"
	way pktgen all
}

add_devices()
{
	add_peer 0 1 2
	# A veth takes XDP frames only if its peer has NAPI.
	in_ns peer0 ethtool -K eth0 gro on
	in_ns peer1 ethtool -K eth0 gro on
	load_steer eth0
	modprobe sch_teql
	borrow teql0 teql0
	tc qdisc add dev eth1 root teql0
	defer tc qdisc del dev eth1 root
	ip -b - >/dev/null <<-END
	link set eth1 down
	link add bond0 up type bond mode active-backup
	link set eth1 master bond0
	link show eth1
	link set teql0 up
	route add 10.0.1.2 dev teql0
	neighbour replace 10.0.1.2 lladdr 02:00:0a:00:01:02 dev eth1
	link set eth0 xdpdrv pinned $bpf/steer
	link set eth1 xdpgeneric pinned $bpf/steer
	link set eth2 xdpdrv pinned $bpf/steer
	END
	ip -n peer1 link show eth0 >/dev/null
}

add_redirects()
{
	mkprog 'x_plain port 9001 redirect eth0' 'x_neigh port 9002 redirect-neigh eth0' \
		'x_peer port 9003 redirect-peer eth0' 'plain port 9004 redirect eth0' \
		'neigh port 9005 redirect-neigh eth0' 'peer port 9006 redirect-peer eth0' \
		'policy_drop drop' policy_cont
	printf "net attach tcx_ingress pinned $bpf/%s dev eth2\n" x_plain x_neigh x_peer |
		bpftool batch file - >/dev/null
	add_filters eth2 ingress "$(da plain)" "$(da neigh)" "$(da peer)" \
		'u32 match ip dport 9007 0xffff action mirred egress redirect dev eth0' \
		'u32 match ip dport 9008 0xffff action mirred egress mirror dev eth0'
	add_nft eth2 ingress turn 'udp dport 9009 fwd to eth0; udp dport 9010 dup to eth0'
}

# The flow's second packet makes its shortcut, and from then on there is no other way for it.
add_flowtable()
{
	forward
	nft -f - <<-END
	table ip fast {
		flowtable f { hook ingress priority 1; devices = { eth0, eth2 }; }
		chain forward {
			type filter hook forward priority 0
			udp dport 9011 flow add @f
			udp dport 9011 ct status confirmed drop
		}
	}
	END
	echo 3600 >/proc/sys/net/netfilter/nf_flowtable_udp_timeout
	# shellcheck disable=SC2086 # They are words.
	send_raw ${words_of[flowtable]} count 2
}

setup_ways()
{
	add_devices
	add_redirects
	list_ways
	add_flowtable
}

# on_guarded FORMAT: prints it for each guarded device, which stands for DEV.
on_guarded()
{
	local dev

	for dev in "${guarded[@]}"; do
		echo "${1//DEV/$dev}"
	done
}

# guard_KIND drop|cont and unguard_KIND: a policy on the egress of the guarded devices.
guard_tcx()
{
	on_guarded "net attach tcx_egress pinned $bpf/policy_$1 dev DEV" |
		bpftool batch file - >/dev/null
}

unguard_tcx()
{
	on_guarded 'net detach tcx_egress dev DEV' | bpftool batch file - >/dev/null
}

guard_tc()
{
	on_guarded "qdisc add dev DEV clsact
		filter add dev DEV egress pref 1 $(da "policy_$1")" | tc -b -
}

unguard_tc()
{
	on_guarded 'qdisc del dev DEV clsact' | tc -b -
}

guard_nft()
{
	on_guarded "table netdev guard { chain DEV {
		type filter hook egress device DEV priority 0; ${1/cont/accept}; }; }" | nft -f -
}

unguard_nft()
{
	nft delete table netdev guard
}

# pktgen's frames have no stamp, so count what the driver is handed.
send_by_pktgen()
{
	local counter=/sys/class/net/eth0/statistics/tx_packets before

	before=$(<$counter)
	pktgen eth0 "count $frames"
	cells[$1,pktgen]=$(($(<$counter) - before))
}

# send_by COLUMN WAY...: fills those cells with the number of frames that arrive.
send_by()
{
	local way flows='' copies extra

	for way in "${@:2}"; do
		[ "$way" = pktgen ] || flows+=" ${words_of[$way]} count $frames then"
	done
	settle
	# shellcheck disable=SC2086 # They are words.
	[ ! "$flows" ] || traffic $flows >"$tmp/traffic"
	for way in "${@:2}"; do
		if [ "$way" = pktgen ]; then
			send_by_pktgen "$1"
		else
			read -r _ _ _ _ copies _ extra
			cells[$1,$way]=$((copies + extra))
		fi
	done <"$tmp/traffic"
}

# check GOT WANT WHAT: like expect, but fails only once the table is printed.
check()
{
	[ "$1" = "$2" ] || faults+=("$3: got '$1', expected '$2'")
}

# measure COLUMN all|none|KIND: which ways are to pass, where KIND means those that it misses.
# Sets $stopped to the number of frames that are not to.
measure()
{
	local way want

	columns+=("$1")
	send_by "$1" "${ways[@]}"
	stopped=0
	for way in "${ways[@]}"; do
		want=0
		[[ ,all,${missed_by[$way]}, != *,$2,* ]] || want=$frames
		((stopped += frames - want, 1))
		check "${cells[$1,$way]}" $want "$1, $way"
	done
}

# print_table TITLE
print_table()
{
	local way column

	echo "$1"
	printf '%-22s' ''
	printf ' %9s' "${columns[@]}"
	for way in "${ways[@]}"; do
		printf '\n%-22s' "$way"
		for column in "${columns[@]}"; do
			printf ' %9s' "${cells[$column,$way]}"
		done
	done
	echo
	((!${#faults[@]})) || fail "$(printf '%s\n' "${faults[@]}")"
}
