# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths and helpers that the scripts share.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=$(realpath -m "${HOOKCHAIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hookchain}")
# shellcheck disable=SC2034 # The scripts read these.
author='The hookchain developers' author_email=hookchain@localhost

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# tree_of KERNEL: where its source is.
tree_of()
{
	case $1 in
	stock) echo "$cache/stock" ;;
	hookchain | debug | off) echo "$cache/patched" ;;
	*) die "unknown kernel '$1': it is hookchain, stock, debug or off" ;;
	esac
}

# build_of KERNEL: where its objects are. Directly below the source, kbuild
# uses relative paths, which lets the trees share ccache's results.
build_of()
{
	local tree

	tree=$(tree_of "$1") || exit
	echo "$tree/.build-$1"
}

# kbuild ARG...: run make on the source in $tree, with the objects in $build.
# shellcheck disable=SC2154 # The caller sets both.
kbuild()
{
	CCACHE_DIR=$cache/ccache CCACHE_NOHASHDIR=1 CCACHE_COMPRESSLEVEL=-1 MAKEFLAGS='' \
		make -C "$tree" O="$build" -j"$(nproc)" CC="ccache gcc" \
		KBUILD_BUILD_USER=hookchain KBUILD_BUILD_HOST=vm "$@"
}

# Filters a kernel configuration down to the last setting of each option.
last_settings()
{
	grep -E '^(# )?CONFIG_' | tac | awk -F '[ =]' '!seen[$1 == "#" ? $2 : $1]++' | tac
}

# Kconfig silently drops what it cannot give, so look in $build for each setting that is read.
require_settings()
{
	local lost

	if lost=$(grep '^CONFIG_' | grep -vxFf "$build/.config"); then
		die "this source, configuration or toolchain cannot give" "$lost"
	fi
}

# The files that we add to the kernel, by their path in both trees.
kernel_files()
{
	(cd "$top" && find net include Documentation -type f | sort)
}

# The existing kernel files that patches/ edits.
patched_files()
{
	sed -n 's|^+++ b/||p' "$top"/patches/*.patch | sort -u
}

# Where this checkout's programs are built.
out_dir()
{
	echo "$cache/user/$(cksum <<<"$top" | cut -d ' ' -f 1)"
}

version()
{
	sed -n 's/^VERSION := //p' "$top/Makefile"
}

# Makes and prints the folder for packages and the exported series.
dist_dir()
{
	mkdir -p "${DIST:-$cache/dist}" && realpath "${DIST:-$cache/dist}"
}
