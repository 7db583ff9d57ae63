# SPDX-License-Identifier: GPL-2.0

FEATURES_OUT := $(OUT)/selftests/features
PROGRAMS += $(OUT)/bin/regraft $(OUT)/bin/rawreq
PROGRAMS += $(FEATURES_OUT)/programs.bpf.o
PROGRAMS += $(patsubst %,$(FEATURES_OUT)/%.bpf.o,bypass skb_size steer xmit)

$(OUT)/bin/regraft $(OUT)/bin/rawreq: $(OUT)/bin/%: selftests/features/%.c \
		selftests/tools/words.h include/uapi/linux/hookchain.h
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -Iinclude/uapi $< -lmnl -o $@

# samples/module/build.mk has the rule.
ifneq ($(KERNEL_BUILD),)
PROGRAMS += $(MODULES_OUT)/selftests/features/built
$(MODULES_OUT)/selftests/features/built: $(wildcard selftests/features/*_hook.c) \
	selftests/features/mock_nic.c selftests/features/fake_switch.c selftests/features/leaker.c
endif
