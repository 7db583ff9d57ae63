#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install. packaging/install tests the packages.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_staged_installation_works_under_its_prefix()
{
	local stage="$tmp/a stage" prefix=$tmp/prefix flags

	make -s install OUT="$HOOKCHAIN_OUT" STOCK=/nonexistent DESTDIR="$stage" PREFIX="$prefix"
	[ ! -e "$prefix" ] || fail "it wrote outside DESTDIR"
	mv "$stage$prefix" "$prefix"
	expect "$(find "$stage" ! -type d)" '' "files outside PREFIX"
	ls "$prefix"/share/{bash-completion/completions/hookctl,man/{man3/*.3,man5/*.5,man8/*.8}} >/dev/null
	expect_match "$(<"$prefix/lib/systemd/system/hookchain.service")" "*ExecStart=$prefix/sbin/hookctl *"

	read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs libhookchain)
	cc selftests/cli/op_size.c "${flags[@]}" -o "$tmp/place"
	LD_LIBRARY_PATH=$prefix/lib "$tmp/place" 0 0
	expect_match "$("$prefix/sbin/hookctl" show dev lo)" '*tc*first*'
}

run_tests "$@"
