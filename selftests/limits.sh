#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The longest pipelines and largest inputs, and the refusals beyond them.
# shellcheck source=selftests/features/lib.sh
. "$(dirname "$0")/features/lib.sh"

# Port 9000 passes and port 9001 does not.
expect_in_both_modes()
{
	set_jit 0
	expect_passed ingress '1 0' 9000,9001
	set_jit 1
	expect_passed ingress '1 0' 9000,9001
	expect_match "$(hookctl -d show)" 'eth0 ingress generation * mode jit*'
}

count_entries()
{
	hookctl show | grep -cE "^ *[0-9]+ $1 "
}

test_all_that_stock_allows_fits_in_one_pipeline()
{
	local hook='{ type filter hook ingress device eth0 priority 0; }'

	add_peer 0
	mkprog x{1..63} head 'guard port 9001 drop'
	printf "chain netdev t c%s $hook\n" {1..1024} >"$tmp/chains"
	nft "table netdev t; include \"$tmp/chains\"; add rule netdev t c1 counter"
	printf "net attach tcx_ingress pinned $bpf/x%s dev eth0\n" {1..63} |
		bpftool batch file - >/dev/null
	add_bpf ingress 'head first' guard
	expect "$(count_entries tcx) $(count_entries nft)" '63 1024'
	expect_in_both_modes
	expect "$(runs head) $(runs x63) $(nft_runs c1) $(runs guard)" '4 4 4 4'
}

test_entry_4097_is_refused_whatever_its_kind()
{
	add_peer 0
	mkprog idle 'guard port 9001 drop'
	add_filters eth0 ingress
	printf "attach dev eth0 ingress name %s pinned $bpf/idle\n" {1..4095} | hookctl apply -
	add_bpf ingress guard
	refused 2 'at most 4096 entries' add_bpf ingress idle
	refused 1 'too long' add_tc eth0 ingress 1 idle
	refused 249 'too long' add_tcx eth0 ingress idle
	refused 1 'too long' add_nft eth0 ingress c
	expect "$(tc filter show dev eth0 ingress; nft list ruleset)" ''
	expect_match "$(bpftool net show dev eth0)" '!(*idle*)'

	change ingress "replace name 1 pinned $bpf/idle"
	expect "$(count_entries '[a-z]+')" 4096
	expect_in_both_modes
	expect "$(runs idle)" $((4 * 4095))
}

test_group_65_is_refused()
{
	local i specs=()

	add_peer 0
	mkprog 'pass ok' 'guard drop'
	for i in {1..64}; do
		specs+=("pass name $i owner $i")
	done
	add_bpf ingress "${specs[@]}" 'guard owner 64'
	refused 2 'at most 64 groups' add_bpf ingress 'pass owner 65'
	expect_passed ingress 1 9000
	expect "$(runs pass) $(runs guard)" '64 0'
}

test_placement_1025_is_refused()
{
	add_dummies eth0
	printf 'place dev eth0 ingress tcx:%s first\n' {1..1024} | hookctl apply -
	refused 2 'at most 1024 placements' place ingress 'tc first'
	place ingress 'tcx:1 last'
}

test_standing_line_4097_is_refused()
{
	printf 'place dev d%s ingress tc first standing\n' {1..4096} | hookctl apply -
	refused 2 'at most 4096 standing lines' hookctl place dev 'eth*' ingress tc first
	hookctl apply - <<-END
	place dev d1 ingress tc last
	unplace dev d2 ingress tc
	place dev eth* ingress tc first
	END
}

# capped COMMAND...: with 256 MiB of address space and a minute of CPU.
capped()
{
	prlimit --as=$((256 << 20)) --cpu=60 "$@"
}

test_endless_input_is_refused_within_a_cap()
{
	local long

	printf -v long %060000d 0
	add_dummies eth0
	refused 1 'larger than 64 MiB' capped hookctl apply - < <(yes "#$long" || :)
	refused 1 'line is longer than' capped hookctl apply - < <(tr '\0' a </dev/zero || :)
	refused 1 'more than 131072 operations' capped hookctl apply - < <(yes flush owner a || :)
	refused 1 'longer than 63' capped hookctl flush owner "$long"
	refused 1 'longer than 127' capped hookctl place dev "$long*" ingress tc first
	refused 1 'longer than 527' capped hookctl place dev eth0 ingress "tc:$long" first
	expect "$(hookctl show)" ''
}

run_tests "$@"
