#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run the KUnit suite, and report each result that it writes to the kernel's log.
set -euo pipefail

dmesg --clear
modprobe hookchain_test
log=$(dmesg --notime)
modprobe -r hookchain_test

echo 'KTAP version 1'
awk '
	match($0, /^ *(not )?ok [0-9]+ /) {
		failed += bad = $1 == "not"
		finished = /^(not )?ok/
		report = report (bad ? "not ok " : "ok ") ++count " " substr($0, RLENGTH + 1) "\n"
		next
	}
	!/^ *(KTAP version|1\.\.|# (Subtest:|module:|.* fail:0 ))/ { report = report "# " $0 "\n" }
	END {
		printf "1..%d\n%s", count, report
		exit failed || !finished
	}
' <<<"$log"
