# SPDX-License-Identifier: GPL-2.0
# The drawing of bench/plot. Both axes are logarithmic.

function x(rules)
{
	return 90 + 130 * log(rules) / log(10)
}

function y(cost)
{
	return 390 - 56 * log(cost) / log(10)
}

function grouped(number,    text)
{
	text = sprintf("%.0f", number)
	while (match(text, /[0-9][0-9][0-9][0-9]($|,)/))
		text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
	return text
}

function label(left, top, anchor, colour, text)
{
	printf "<text x='%.0f' y='%.0f' text-anchor='%s' fill='%s'>%s</text>\n",
	       left, top, anchor, colour, text
}

function draw_axes(    n)
{
	for (n = 10; n <= 1e6; n *= 10) {
		printf "<path d='M%.0f %.0fH%.0f' stroke='#ddd'/>\n", x(1) - 12, y(n), x(MOST)
		label(x(1) - 18, y(n) + 4, "end", "#555", grouped(n))
	}
	for (n = 1; n <= MOST; n *= 10)
		label(x(n), y(10) + 20, "middle", "#555", grouped(n))
	label(x(100), y(10) + 40, "middle", "#222", "rules in the chain")
	label(12, 22, "start", "#222", "Instructions per packet, above the bare device")
}

function cost_of(kernel, rules,    key)
{
	key = "nft" rules " egress"
	if (!has(kernel, key)) {
		print "plot: " kernel " has no result for " key >"/dev/stderr"
		exit 1
	}
	return value[kernel, key] - value["stock", "unused egress"]
}

# Each point has its figure beside it, "shift" lower.
function draw_line(kernel, colour, shift,    n, cost, points)
{
	for (n = 1; n <= MOST; n *= 10) {
		cost = cost_of(kernel, n)
		points = points sprintf("%.0f,%.0f ", x(n), y(cost))
		printf "<circle cx='%.0f' cy='%.0f' r='4' fill='%s'/>\n", x(n), y(cost), colour
		label(x(n), y(cost) + shift, "middle", colour, grouped(cost))
	}
	printf "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>\n", points, colour
	label(x(MOST) + 12, y(cost) + 4, "start", colour, kernel)
}

END {
	MOST = 10000
	print "<svg xmlns='http://www.w3.org/2000/svg' width='710' height='390'",
	      "font-family='sans-serif' font-size='13'>"
	print "<rect width='100%' height='100%' fill='white'/>"
	draw_axes()
	draw_line("stock", "#b3541e", -12)
	draw_line("hookchain", "#1f5fa8", 20)
	print "</svg>"
}
