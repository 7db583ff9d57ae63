/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OPERATION_H
#define OPERATION_H

#include <net/if.h>

#include "spec.h"

void operations_load(char **pinned);
void operations_begin(void);
const struct if_nameindex *random_device(void);
void put_operation(struct nlmsghdr *nlh, struct hc_sock *sock);

#endif
