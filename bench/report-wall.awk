# SPDX-License-Identifier: GPL-2.0
# A table of packet rates on "cpus" CPUs. It judges nothing: the host's load moves it.

function rate(kernel, key)
{
	return has(kernel, key) ? sprintf("%.0f", cpus * 1e9 / value[kernel, key]) : "-"
}

END {
	FORMAT = "%-17s %-8s %10s %10s %11s\n"
	print "Packet path: " title
	printf FORMAT, "ROW", "POINT", "STOCK", "HOOKCHAIN", "OURS/STOCK"
	for (i = 1; i <= rows; i++) {
		key = order[i]
		split(key, f)
		printf FORMAT, f[1], f[2], rate("stock", key), rate("hookchain", key),
		       both(key) ? ratio(value["stock", key], value["hookchain", key]) : unjudged()
	}
	exit failures > 0
}
