# SPDX-License-Identifier: GPL-2.0
# Install hookctl and libhookchain. This needs no kernel source.

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

INSTALL_DATA := install -D -m 644
MAN_PAGES := $(wildcard tools/*/*.[1-8])

.PHONY: install
install: $(OUT)/bin/hookctl $(OUT)/lib/pkgconfig/libhookchain.pc
	install -D $(OUT)/bin/hookctl '$(DESTDIR)$(SBINDIR)/hookctl'
	$(INSTALL_DATA) tools/hookctl/hookctl.bash '$(DESTDIR)$(COMPLETIONDIR)/hookctl'
	sed 's|@SBINDIR@|$(SBINDIR)|g' tools/hookctl/hookchain.service.in | \
		$(INSTALL_DATA) /dev/stdin '$(DESTDIR)$(UNITDIR)/hookchain.service'
	for page in $(MAN_PAGES); do \
		$(INSTALL_DATA) -t '$(DESTDIR)$(MANDIR)'/man$${page##*.} $$page || exit; \
	done
	$(INSTALL_DATA) -t '$(DESTDIR)$(LIBDIR)' $(OUT)/lib/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) '$(DESTDIR)$(LIBDIR)/libhookchain.so'
	$(INSTALL_DATA) -t '$(DESTDIR)$(INCLUDEDIR)/hookchain' tools/libhookchain/libhookchain.h
	$(INSTALL_DATA) -t '$(DESTDIR)$(INCLUDEDIR)/hookchain/linux' include/uapi/linux/hookchain.h
	sed -e 's|^prefix=.*|prefix=$(PREFIX)|' -e 's|$${prefix}/include|$(INCLUDEDIR)|' \
		-e 's|$${prefix}/lib|$(LIBDIR)|' $(OUT)/lib/pkgconfig/libhookchain.pc | \
		$(INSTALL_DATA) /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libhookchain.pc'
