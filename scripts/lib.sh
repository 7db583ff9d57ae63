# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths and helpers that the scripts share.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=$(realpath -m "${HOOKCHAIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hookchain}")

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
