#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where bypass flags end, and the few devices that they survive.
#
# skip_nft sets nft's flags on the near side of a boundary, and logs them as 4/4. The far side logs
# its flags too, and sends the packet out of sink, where "nft" in the story is the firewall.
#
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

ended='4/4 0/0 nft sink'
survived='4/4 0/4 sink'

setup_firewall()
{
	setup 'sink log name' 'nft log name' 'turn redirect sink'
	load_bypass
	add_nft sink egress firewall 'dup to nft'
}

# near NETNS DEV POINT
near()
{
	hookctl ${1:+-n "$1"} attach dev "$2" "$3" pinned "$bpf/skip_nft"
}

# far DEV
far()
{
	change_on "$1" ingress "attach pinned $bpf/"{show,turn}
}

# add_upper NETNS TYPE...: the device far, here, on top of eth0 in that namespace.
add_upper()
{
	ip ${1:+-n "$1"} link add far link eth0 netns $$ type "${@:2}"
	ip -b - <<<$'address add 10.0.9.1/24 dev far\nlink set far up'
	far far
}

test_they_end_at_a_veth()
{
	setup_firewall
	near peer0 eth0 egress
	far eth0
	expect_story ingress "$ended"
}

test_they_end_at_netkit()
{
	setup_firewall
	ip -b - <<<$'link add near up type netkit\nlink set nk0 up\nroute add 10.0.9.0/24 dev near'
	near '' near egress
	far nk0
	expect_story egress "$ended" to 10.0.9.1
}

test_they_end_at_loopback()
{
	setup_firewall
	ip link set lo up
	near '' lo egress
	far lo
	expect_story egress "$ended" to 127.0.0.1
}

test_they_end_at_redirect_peer()
{
	setup_firewall
	in_ns peer0 mkprog 'hop redirect-peer eth0'
	near peer0 eth0 ingress
	hookctl -n peer0 attach dev eth0 ingress pinned "$bpf/hop"
	far eth0
	expect_story egress "$ended"
}

test_they_end_at_a_redirect_to_an_ingress()
{
	setup_firewall
	ip link add far up type dummy
	add_tcx eth0 ingress skip_nft
	add_filters eth0 ingress 'matchall action mirred ingress redirect dev far'
	far far
	expect_story ingress "$ended"
}

# add_marker MIRRED-WORD...: a filter that earns the flags, and sends the packet on by itself.
add_marker()
{
	add_filters eth0 ingress "matchall action skbedit mark 1 action mirred $*"
	place ingress 'tc bypass nft egress mark 1/1'
}

test_those_of_a_mark_end_at_a_redirect_to_an_ingress()
{
	setup_firewall
	ip link add far up type dummy
	add_marker ingress redirect dev far
	far far
	expect_story ingress '0/0 nft sink'
}

test_those_of_a_mark_do_not_reach_the_ports_of_a_bridge()
{
	add_peer 0
	ip -b - <<-END
	link add far up type bridge mcast_snooping 0
	link add port1 up master far type dummy
	link add port2 up master far type dummy
	END
	add_nft far egress skipped drop
	add_nft port1 egress first
	add_nft port2 egress second
	add_marker egress "$1" dev far
	send ingress
	expect "$(nft_runs first) $(nft_runs second)" '1 1'
}
variants test_those_of_a_mark_do_not_reach_the_ports_of_a_bridge redirect mirror

# expect_upper STORY here|away TYPE...: where the lower device is.
expect_upper()
{
	local lower='' point=ingress words=(via packet to 10.0.9.1)

	[ "$2" = here ] || lower=peer0 point=egress
	setup_firewall
	add_upper "$lower" "${@:3}"
	near "$lower" eth0 ingress
	[ "$3" != vlan ] || words+=(vlan 7)
	expect_story $point "$1" "${words[@]}" mac "$(</sys/class/net/far/address)"
}

test_they_end_at_a_macvlan()
{
	expect_upper "$ended" "$1" macvlan
}

test_they_end_at_an_ipvlan()
{
	expect_upper "$ended" "$1" ipvlan mode l2
}
variants test_they_end_at_a_macvlan here away
variants test_they_end_at_an_ipvlan here away

test_they_end_at_a_vlan_in_another_namespace()
{
	expect_upper "$ended" away vlan id 7
}

test_they_survive_a_vlan_in_the_same_namespace()
{
	expect_upper "$survived" here vlan id 7
}

test_they_survive_the_way_up_to()
{
	setup_firewall
	ip -b - >/dev/null <<-END
	link set eth0 down
	link add far address 02:00:0a:00:00:01 up type $*
	link set eth0 master far
	link set eth0 up
	link show eth0
	END
	ip -n peer0 link show eth0 >/dev/null
	near '' eth0 ingress
	far far
	expect_story ingress "$survived" via packet
}
uppers=(bridge 'bond mode active-backup')
[ "$HOOKCHAIN_KERNEL" != debug ] || uppers+=(team)
variants test_they_survive_the_way_up_to "${uppers[@]}"

test_they_end_on_leaving_a_vxlan_tunnel()
{
	setup_firewall
	ip link add far up type vxlan id 7 dstport 4789
	ip -n peer0 link add near up type vxlan id 7 dstport 4789 remote 10.0.0.1
	near '' eth0 ingress
	far far
	expect_story ingress "$ended" via packet dev near
}

test_they_end_on_entering_a_vxlan_tunnel()
{
	setup_firewall
	forward
	ip -b - <<-END
	address add 10.0.8.1/24 dev sink
	link add tunnel arp off up type vxlan id 7 dstport 4789 remote 10.0.8.2
	route add 10.0.9.0/24 dev tunnel
	END
	near '' eth0 ingress
	expect_story ingress '4/4 nft sink' to 10.0.9.1
}

# esp SOURCE DESTINATION DIRECTION: ip commands for one end of a tunnel to 10.0.9.0/24.
esp()
{
	local tunnel="src $1 dst $2 proto esp"

	echo "xfrm state add $tunnel spi 1 mode tunnel enc cipher_null \"\" auth digest_null \"\""
	echo "xfrm policy add dst 10.0.9.0/24 dir $3 tmpl $tunnel mode tunnel"
}

setup_gateway()
{
	setup_firewall
	forward
	ip -b - <<<$'address add 10.0.8.1/24 dev sink\nroute add 10.0.9.0/24 dev sink'
}

test_they_end_on_entering_ipsec()
{
	setup_gateway
	near '' eth0 ingress
	expect_story ingress '4/4 sink' to 10.0.9.1
	esp 10.0.8.1 10.0.8.2 out | ip -b -
	expect_story ingress '4/4 nft sink' to 10.0.9.1
}

# The inner packet is received again by the same device, which may be one that flags survive.
test_they_end_on_leaving_ipsec()
{
	setup_gateway
	[ "$1" = eth0 ] || ip -b - <<-END
	link add $1 address 02:00:0a:00:00:01 up type bridge mcast_snooping 0
	link set eth0 master $1
	END
	esp 10.0.0.2 10.0.0.1 out | ip -n peer0 -b -
	esp 10.0.0.2 10.0.0.1 fwd | ip -b -
	change_on "$1" ingress 'attach filter esp ok bypass nft on-ok skip none' \
		"attach pinned $bpf/show"
	expect_story ingress "$ended" to 10.0.9.1
}
variants test_they_end_on_leaving_ipsec eth0 br0

# Two packets merge into one, and the third arrives in the skb that the second came in.
test_they_end_when_gro_reuses_an_skb()
{
	setup_firewall
	load_module "$mock_nic"
	ip -b - <<<$'link add far up type mock_nic\nroute add 10.0.9.0/24 dev far'
	far far
	follow to 10.0.9.1 count 2 'then' to 10.0.9.1 port 9001
	expect "${stories[9000]}" '0/0 nft sink 0/0 nft sink'
	expect "$(</sys/module/mock_nic/parameters/recycled)" 4
}

run_tests "$@"
