// SPDX-License-Identifier: GPL-2.0
/* Write traced packets to a pcap file. */
#include <arpa/inet.h>
#include <linux/if_arp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "hookctl.h"

/* After linux/filter.h, whose macros it then leaves alone. */
#include <pcap/pcap.h>
#include <pcap/sll.h>

#define MAX_FRAME	(HOOKCHAIN_MAX_SNAP_LEN + SLL2_HDR_LEN)

static pcap_dumper_t *dumper;
static bool cooked;

/* A file has one link type. Unless all is Ethernet, that is Linux's, which names the device. */
void capture_open(const char *path, bool ether)
{
	pcap_t *pcap = allocated(pcap_open_dead_with_tstamp_precision(ether ? DLT_EN10MB :
								       DLT_LINUX_SLL2, MAX_FRAME,
								       PCAP_TSTAMP_PRECISION_NANO));
	/* Packets are other people's data. */
	mode_t mask = umask(077);

	dumper = pcap_dump_open(pcap, path);
	if (!dumper)
		fail(BAD_INPUT, "cannot write %s", pcap_geterr(pcap));
	umask(mask);
	pcap_close(pcap);
	cooked = !ether;
	capture_flush();
}

/* Returns how many of the packet's bytes the header stands for. */
static size_t cook(struct sll2_header *header, const struct hc_record *record)
{
	bool sent = record->point == HOOKCHAIN_POINT_EGRESS ||
		    record->point == HOOKCHAIN_POINT_XMIT;
	const struct ethhdr *ether = record->data;

	*header = (struct sll2_header) {
		.sll2_protocol = htons(record->protocol),
		.sll2_if_index = htonl(record->ifindex),
		.sll2_hatype = htons(ARPHRD_NONE),
		.sll2_pkttype = sent ? LINUX_SLL_OUTGOING : LINUX_SLL_HOST,
	};
	if (!record->ether || record->data_len < ETH_HLEN)
		return 0;

	header->sll2_protocol = ether->h_proto;
	header->sll2_hatype = htons(ARPHRD_ETHER);
	header->sll2_halen = ETH_ALEN;
	memcpy(header->sll2_addr, ether->h_source, ETH_ALEN);
	if (!sent && ether->h_dest[0] & 1)
		header->sll2_pkttype = memcmp(ether->h_dest, "\xff\xff\xff\xff\xff\xff", ETH_ALEN) ?
				       LINUX_SLL_MULTICAST : LINUX_SLL_BROADCAST;
	return ETH_HLEN;
}

void capture_write(const struct hc_record *record)
{
	static struct {
		struct sll2_header header;
		uint8_t data[HOOKCHAIN_MAX_SNAP_LEN];
	} frame;
	struct pcap_pkthdr header = {
		/* At this precision, libpcap takes nanoseconds. */
		.ts = { record->time / NSEC_PER_SEC, record->time % NSEC_PER_SEC },
		.caplen = MIN(record->data_len, HOOKCHAIN_MAX_SNAP_LEN),
		.len = record->length,
	};
	const void *data = record->data;

	if (!dumper)
		return;
	if (cooked) {
		size_t replaced = cook(&frame.header, record);

		memcpy(frame.data, (const uint8_t *)data + replaced, header.caplen - replaced);
		header.caplen += SLL2_HDR_LEN - replaced;
		header.len += SLL2_HDR_LEN - replaced;
		data = &frame;
	}
	pcap_dump((u_char *)dumper, &header, data);
}

void capture_flush(void)
{
	if (dumper && (pcap_dump_flush(dumper) || ferror(pcap_dump_file(dumper))))
		fail(BAD_INPUT, "cannot write the capture: %m");
}

void capture_close(void)
{
	capture_flush();
	if (dumper)
		pcap_dump_close(dumper);
	dumper = NULL;
}
