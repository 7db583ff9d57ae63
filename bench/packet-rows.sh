# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The rows of the packet path: row NAME TRAFFIC VERDICT TARGET SETUP
#
# VERDICT is what every packet must meet: pass, drop, redirect, or miss, which is
# pass, from hooks that are first shown to drop a hostile packet. With mixed, as
# many must pass as the traffic's file in sites/ says.
# TARGET is the least stock/ours. A row that stock cannot run has a + instead, and then
# perhaps the most that it may add to our bare device: +60 instructions, or +5%.

one_rule='ip daddr 4.3.2.1/32 drop'
u32='protocol ip u32 match ip dst %s/32 action drop'
flower='protocol ip flower dst_ip %s action drop'
u32_hit='protocol ip u32 match ip dst 198.51.100.1/32 action'
flower_hit='protocol ip flower dst_ip 198.51.100.1 action'
matchall='matchall action continue'
drop_all='matchall action drop'
vlan_flower='protocol 802.1q flower vlan_id 7 vlan_ethtype ip dst_ip %s action drop'
nft1="chains '$one_rule'"

row unused		ipv4 pass -	:
row unused_tcx		ipv4 pass -	'elsewhere tcx next'
row unused_nft		ipv4 pass -	"elsewhere $nft1"
row unused_all		ipv4 pass -	"elsewhere tcx next; elsewhere clsbpf next; elsewhere $nft1"
row clsact_empty	ipv4 pass -	filters

# Nothing matches, so every entry runs.
row tcx1		ipv4 pass 1.3	'tcx next'
row tcx4		ipv4 pass 1.7	'tcx next 4'
row tcx8		ipv4 pass 2	'tcx next 8'
row clsbpf1		ipv4 pass 2	'clsbpf classic'
row clsbpf4		ipv4 pass 3	'clsbpf classic classic classic classic'
row u32_1		ipv4 miss 1.4	"filter_list 1 '$u32'"
row flower1		ipv4 miss 1.1	"filter_list 1 '$flower'"
row matchall1		ipv4 pass -	"filter_list 1 '$matchall'"
row nft1		ipv4 miss 3	"$nft1"
row nft4chains		ipv4 miss 5	"chains '$one_rule' '$one_rule' '$one_rule' '$one_rule'"
row nft10		ipv4 miss 8	'rule_list 10'
row nft100		ipv4 miss 40	'rule_list 100'
row nft1000		ipv4 miss 300	'rule_list 1000'
row nft10000		ipv4 miss 3000	'rule_list 10000'
row nftset		ipv4 miss 2	'address_set 100'
row tc_nft		ipv4 miss 3	"clsbpf classic; $nft1"
row node_mix		ipv4 miss 6	'tcx next 3; clsbpf classic classic; rule_list 10'

# Long lists: a pref for each rule, or all in one pref, which matchall does not allow.
row u32_10		ipv4 miss -	"filter_list 10 '$u32'"
row u32_100		ipv4 miss -	"filter_list 100 '$u32'"
row u32_rules10		ipv4 miss -	"filter_rules 10 '$u32'"
row u32_rules100	ipv4 miss -	"filter_rules 100 '$u32'"
row u32_rules1000	ipv4 miss -	"filter_rules 1000 '$u32'"
row flower10		ipv4 miss -	"filter_list 10 '$flower'"
row flower100		ipv4 miss -	"filter_list 100 '$flower'"
row flower_rules100	ipv4 miss -	"filter_rules 100 '$flower'"
row matchall10		ipv4 pass -	"filter_list 10 '$matchall'"
row matchall100		ipv4 pass -	"filter_list 100 '$matchall'"

row ok_tcx		ipv4 pass -	'tcx ok'
row ok_tcx_skips	ipv4 pass -	'tcx ok; clsbpf drop'
row ok_tcx_nft		ipv4 miss -	"tcx ok; $nft1"
row ok_clsbpf		ipv4 pass -	'clsbpf ok'
row ok_clsbpf_skips	ipv4 pass -	'clsbpf ok drop'
row ok_clsbpf_nft	ipv4 miss -	"clsbpf ok; $nft1"
row ok_matchall		ipv4 pass -	"filters 'matchall action ok'"
row ok_u32		ipv4 pass -	"filters '$u32_hit ok' '$drop_all'"
row ok_flower		ipv4 pass -	"filters '$flower_hit ok' '$drop_all'"
row ok_nft		ipv4 miss -	"chains 'policy drop; udp dport 9000 accept'"

row drop_tcx		ipv4 drop -	'tcx drop'
row drop_clsbpf		ipv4 drop -	'clsbpf drop'
row drop_tc		ipv4 drop -	"filters '$drop_all'"
row drop_u32		ipv4 drop -	"filters '$u32_hit drop'"
row drop_flower		ipv4 drop -	"filters '$flower_hit drop'"
row drop_nft_policy	ipv4 drop -	"chains 'policy drop'"
row drop_nft		ipv4 drop -	'rule_list 1 1'
row drop_nft_start	ipv4 drop -	'rule_list 100 1'
row drop_nft_middle	ipv4 drop -	'rule_list 100 50'
row drop_nft_end	ipv4 drop -	'rule_list 100 100'

row redirect_tcx	ipv4 redirect -	'tcx redirect'
row redirect_clsbpf	ipv4 redirect -	'clsbpf redirect'
row redirect_mirred	ipv4 redirect -	"filters 'matchall action mirred egress redirect dev sink'"
row redirect_nft	ipv4 redirect -	"chains 'fwd to sink'"

row parse_tcx		ipv4 miss -	'tcx parse'
row parse_tcx4		ipv4 miss -	'tcx parse 4'
row parse_clsbpf	ipv4 miss -	'clsbpf parse'

row rules_edge		ipv4 miss -	'ruleset edge'
row rules_services	ipv4 miss -	'ruleset services'
row rules_maps		ipv4 miss -	'ruleset maps'

row site_scrubber	scrubber mixed 3	site
row site_blocklist	blocklist mixed 3	site
row site_tenants	tenants mixed 3		site
row site_policies	policies mixed 3	site
row site_qos		qos mixed 3		site

row unused_ipv6		ipv6 pass -	:
row ipv6_parse		ipv6 miss -	'tcx parse'
row ipv6_nft		ipv6 miss -	"chains 'ip6 saddr 2001:db8:bad::/48 drop'"
row ipv6_edge		ipv6 miss -	'ruleset edge'
row ipv6_services	ipv6 miss -	'ruleset services'

row unused_vlan		vlan pass -	:
row vlan_parse		vlan miss -	'tcx parse'
row vlan_flower		vlan miss -	"filter_list 1 '$vlan_flower'"
row vlan_nft		vlan miss -	"chains 'vlan id 7 $one_rule'"

egress_row xmit_xdp		ipv4 pass +60	'attach xmit xdp_pass'
egress_row xmit_clsbpf		ipv4 pass +	'attach xmit next'
egress_row xmit_filter		ipv4 miss +	'attach xmit filter'

# A native XDP redirect into a veth, whose peer drops the frames with XDP.
egress_row unused_xdp		xdp pass -	:
egress_row xdp_xmit_xdp		xdp pass +5%	'attach xmit xdp_pass'
egress_row xdp_xmit_clsbpf	xdp pass +	'attach xmit next'
egress_row xdp_xmit_filter	xdp miss +	'attach xmit filter'
egress_row xdp_mandatory	xdp pass +	'attach egress next mandatory'

# Last, because the first use of bypass flags adds a check to every entry until reboot.
row bypass_nft		ipv4 pass +	"tcx_bypass; chains 'policy drop'"
