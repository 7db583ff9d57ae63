# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each config_NAME sets $toolchain, and prints what must hold on top of allnoconfig.
# shellcheck disable=SC2034,SC2086 # The lists are split into words, and run reads $toolchain.

# with VALUE SYMBOL...
with()
{
	printf "CONFIG_%s=$1\n" "${@:2}"
}

without()
{
	printf '# CONFIG_%s is not set\n' "$@"
}

base='EXPERT NET'
usual='SMP BUG PRINTK JUMP_LABEL KALLSYMS MULTIUSER NAMESPACES NET_NS USER_NS PROC_FS PROC_SYSCTL
	SYSFS INET NETDEVICES NET_CORE'
bpf='BPF_SYSCALL BPF_JIT XDP_SOCKETS MODULES'
tc='NET_SCHED NET_CLS_ACT NET_TC_SKB_EXT CLS_U32_PERF'
tc_parts='NET_SCH_INGRESS NET_SCH_TEQL NET_CLS_BPF NET_CLS_U32 NET_CLS_FLOWER NET_CLS_MATCHALL
	NET_ACT_MIRRED NET_ACT_SKBEDIT'
netfilter='NETFILTER NETFILTER_ADVANCED NETFILTER_INGRESS NETFILTER_EGRESS NF_TABLES_NETDEV'
netfilter_parts='NF_CONNTRACK NF_TABLES NF_FLOW_TABLE NFT_FLOW_OFFLOAD NFT_FWD_NETDEV
	NETFILTER_NETLINK_HOOK BRIDGE BRIDGE_NETFILTER'
others='LWTUNNEL XFRM_OFFLOAD NETPOLL SECURITY SECURITY_APPARMOR NETWORK_SECMARK ACPI'
other_parts='IPV6 VLAN_8021Q PACKET NET_PKTGEN INET_ESP INET_ESP_OFFLOAD IP_VS BONDING NET_TEAM VETH
	NETCONSOLE HYPERV HYPERV_NET'

config_all-built-in()
{
	toolchain=(ARCH=x86_64 LLVM=1)
	with y $base $usual $bpf $tc $tc_parts $netfilter $netfilter_parts $others $other_parts \
		HYPERVISOR_GUEST NF_TABLES_INET FTRACE ENABLE_DEFAULT_TRACERS KUNIT \
		HOOKCHAIN HOOKCHAIN_JIT HOOKCHAIN_KUNIT_TEST
}

config_arm64-rt-modular()
{
	toolchain=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
	with y $base $usual $bpf $tc $netfilter $others EFI PREEMPT_RT HOOKCHAIN
	with m $tc_parts $netfilter_parts $other_parts
}

config_mips32-big-endian-no-bpf-no-ipv6()
{
	toolchain=(ARCH=mips LLVM=1)
	with y $base ${usual#SMP} $tc $tc_parts $netfilter $netfilter_parts 32BIT CPU_BIG_ENDIAN \
		HOOKCHAIN
	without BPF_SYSCALL IPV6
}

config_no-tc-no-netfilter()
{
	toolchain=(ARCH=x86_64)
	with y $base $usual $bpf HOOKCHAIN HOOKCHAIN_JIT
	without NET_SCHED NETFILTER
}

config_i386-no-jit-no-device-hooks()
{
	toolchain=(ARCH=i386)
	with y $base INET BPF_SYSCALL NET_SCHED NET_CLS_U32 NETFILTER NF_TABLES HOOKCHAIN
	without SMP NET_CLS_ACT NETFILTER_INGRESS NETFILTER_EGRESS
}

config_i386-bare()
{
	toolchain=(ARCH=i386)
	with y $base HOOKCHAIN
	without INET BUG PROC_FS MODULES
}

config_no-hookchain()
{
	toolchain=(ARCH=x86_64)
	with y $base $usual $bpf $tc $netfilter $others HYPERVISOR_GUEST
	with m $tc_parts $netfilter_parts $other_parts
	without HOOKCHAIN
}
