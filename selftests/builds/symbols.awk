# SPDX-License-Identifier: GPL-2.0
# Find what would not link. The input's lines are:
#	y|m OBJECT		it is configured, built in or modular
#	module OBJECT NAME	it was compiled for that module
#	ours SYMBOL		a function of ours
#	stock OBJECT SYMBOL	the object's source exports it
#	OBJECT: SYMBOL TYPE	nm -AP, of the objects that were compiled

$1 == "y" || $1 == "m" { form[$2] = $1 }
$1 == "module" { module[$2] = $3 }
$1 == "ours" { ours[$2] = 1 }
$1 == "stock" { exporters[$3] = exporters[$3] " " $2 }

sub(/:$/, "", $1) {
	if ($3 == "U")
		needs[$1, $2] = 1
	else if (sub(/^__export_symbol_/, "", $2))
		exported[$2] = 1
	else if ($3 ~ /[A-Z]/)
		definer[$2] = $1
}

function reaches(user, object)
{
	return form[object] == "y" || (form[object] == "m" && form[user] == "m")
}

function reaches_exporter(user, symbol, objects, n)
{
	for (n = split(exporters[symbol], objects, " "); n; n--)
		if (reaches(user, objects[n]))
			return 1
	return 0
}

function problem(user, symbol)
{
	if (symbol in definer) {
		if (!reaches(user, definer[symbol]))
			return "is in a module"
		if (form[user] == "m" && module[user] != module[definer[symbol]] && !exported[symbol])
			return "is not exported"
	} else if (symbol ~ /hookchain/ || symbol in ours) {
		return "is not defined"
	} else if (symbol ~ /^__u?(div|mod|divmod)di[34]$/) {
		return "divides 64 bits, which needs linux/math64.h"
	} else if (symbol in exporters && !reaches_exporter(user, symbol)) {
		return "is in" exporters[symbol] ", which is off or modular"
	}
	return ""
}

END {
	for (need in needs) {
		split(need, part, SUBSEP)
		checked++
		if (why = problem(part[1], part[2])) {
			print part[1] " needs " part[2] ", which " why
			status = 1
		}
	}
	print checked + 0 " references checked"
	exit status || !checked
}
