# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the scripts that run in the guest share.

programs=$HOOKCHAIN_OUT/bench/programs.bpf.o
pins=/sys/fs/bpf/bench
nft_compile=/proc/sys/net/netfilter/nf_tables_compile
globs=()
failed=0

die()
{
	echo "bench: $HOOKCHAIN_KERNEL: $*" >&2
	exit 1
}

ours()
{
	[ "$HOOKCHAIN_KERNEL" != stock ]
}

# start GLOB[,GLOB...]: choose the rows, and prepare what all of them need.
start()
{
	IFS=, read -ra globs <<<"$1"
	# Otherwise each device sends packets of its own.
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	bpftool prog loadall "$programs" $pins || die "cannot load $programs"
}

chosen()
{
	local glob

	for glob in "${globs[@]}"; do
		# shellcheck disable=SC2053
		[[ $1 != $glob ]] || return 0
	done
	return 1
}

# attempt LABEL COMMAND...: stop COMMAND at its first error, and go on to the next row.
attempt()
{
	(
		set -e -o pipefail
		"${@:2}"
	)
	# As a condition, the subshell would ignore set -e.
	# shellcheck disable=SC2181
	if (($?)); then
		echo "bench: $HOOKCHAIN_KERNEL: $1 failed" >&2
		failed=1
	fi
}

all_went_well()
{
	((!failed))
}

# A write to either switch returns once it is in force. The first comes with nf_tables.
await_generated_code()
{
	[ ! -e $nft_compile ] || echo 2 >$nft_compile
	! ours || echo 1 >/proc/sys/net/core/hookchain_jit
}

# address N: one of 65,536 that no packet has.
address()
{
	printf -v address 10.66.%d.%d $(($1 / 256)) $(($1 % 256))
}
