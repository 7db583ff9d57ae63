# SPDX-License-Identifier: GPL-2.0
# A table of the control path. A row's target is one of:
#
#   faster:N   stock's figure is at least N times ours
#   within:N   ours is at most N times stock's
#   plus:N     ours is at most stock's plus N
#   most:N     ours is at most N, whatever stock's is
#   exactly:N  ours is N
#   -, alone   none; for the latter stock has no figure

function holds(kind, n, stock, ours)
{
	if (kind == "faster")
		return stock >= n * ours
	if (kind == "within")
		return ours <= n * stock
	if (kind == "exactly")
		return ours == n
	return ours <= n + (kind == "plus" ? stock : 0)
}

function judge(key, kind, n,    stock)
{
	if (!has("hookchain", key) || !(has("stock", key) || kind ~ /most|exactly|alone/))
		return unjudged()
	if (!(kind in WORDS))
		return ""
	stock = has("stock", key) ? value["stock", key] : 0
	return holds(kind, n, stock, value["hookchain", key]) ? "met" : failure("MISSED")
}

function print_row(key,    f, target, format)
{
	split(record[key], f)
	split(f[5], target, ":")
	gsub(/_/, " ", f[4])
	format = f[3] ~ /\./ ? "%.2f" : "%.0f"
	printf FORMAT, f[1], f[2], f[4], cell("stock", key, format), cell("hookchain", key, format),
	       both(key) ? ratio(value["stock", key], value["hookchain", key]) : "",
	       target[1] in WORDS ? sprintf(WORDS[target[1]], target[2]) : "",
	       judge(key, target[1], target[2] + 0)
}

END {
	WORDS["faster"] = "%sx faster"
	WORDS["within"] = "<= %sx stock"
	WORDS["plus"] = "<= stock + %s"
	WORDS["most"] = "<= %s"
	WORDS["exactly"] = "%s"
	FORMAT = "%-10s %-14s %-14s %10s %10s %10s  %-15s %s\n"
	print "Control path: " title
	printf FORMAT, "ROW", "", "UNIT", "STOCK", "HOOKCHAIN", "STOCK/OURS", "TARGET", ""
	for (i = 1; i <= rows; i++)
		print_row(order[i])
	if (note)
		print note
	exit failures > 0
}
