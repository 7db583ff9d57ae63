/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REACHED_H
#define REACHED_H

/* How many of our packets @dev has given to the IP layer. */
unsigned long reached_ip(const char *dev);

#endif
