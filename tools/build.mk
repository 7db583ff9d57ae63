# SPDX-License-Identifier: GPL-2.0
# libhookchain and hookctl. $(OUT) gets the layout of an installation: bin, include and lib.

TOOLS_CPPFLAGS := -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Iinclude/uapi -Itools/libhookchain \
	-iquote tools/hookctl

LIB_SONAME := libhookchain.so.0
LIB_OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(wildcard tools/libhookchain/*.c))
HOOKCTL_OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(wildcard tools/hookctl/*.c tools/hookctl/*/*.c))

$(LIB_OBJECTS) $(HOOKCTL_OBJECTS): $(OUT)/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(TOOLS_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -Wno-unused-parameter \
		-fPIC -MMD -MP -c $< -o $@

$(OUT)/bin/hookctl: $(HOOKCTL_OBJECTS) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ -lbpf -ljson-c -lmnl -lpcap -o $@

$(OUT)/lib/$(LIB_SONAME): tools/libhookchain/libhookchain.map $(LIB_OBJECTS)
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(LIB_SONAME),--version-script,$<,--no-undefined \
		$(LIB_OBJECTS) -lmnl -o $@
	ln -sf $(LIB_SONAME) $(@D)/libhookchain.so

$(OUT)/include/hookchain/libhookchain.h: tools/libhookchain/libhookchain.h
	install -D -m 644 $< $@

$(OUT)/include/hookchain/linux/hookchain.h: include/uapi/linux/hookchain.h
	install -D -m 644 $< $@

# What builds against the library depends on this file, which stands for all of it.
$(OUT)/lib/pkgconfig/libhookchain.pc: tools/libhookchain/libhookchain.pc.in \
		$(OUT)/lib/$(LIB_SONAME) $(OUT)/include/hookchain/libhookchain.h \
		$(OUT)/include/hookchain/linux/hookchain.h
	mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# The flags for a program in $(OUT)/bin that uses the shared library, and the packages in $1.
with_libhookchain = -Wl,-rpath,'$$ORIGIN/../lib' \
	$$(PKG_CONFIG_PATH=$(OUT)/lib/pkgconfig pkg-config --cflags --libs libhookchain $1)

.PHONY: hookctl libhookchain
hookctl: $(OUT)/bin/hookctl
	@echo $<

libhookchain: $(OUT)/lib/pkgconfig/libhookchain.pc
	@echo $(<D)

PROGRAMS += $(OUT)/bin/hookctl $(OUT)/lib/pkgconfig/libhookchain.pc
