# SPDX-License-Identifier: GPL-2.0
# Out-of-tree modules, for the kernel that is built in $(KERNEL_BUILD), if that is set.

ifneq ($(KERNEL_BUILD),)
MODULES_OUT := $(OUT)/modules/$(notdir $(KERNEL_BUILD))

# Any folder with a Kbuild file. kbuild writes next to the source, so it is given links.
$(MODULES_OUT)/%/built: %/Kbuild $(wildcard $(KERNEL_BUILD)/built-id)
	mkdir -p $(@D)
	ln -sf $(abspath $< $(filter %.c,$^)) $(@D)
	MAKEFLAGS= flock $(KERNEL_BUILD)/lock make -s -C $(KERNEL_BUILD) M=$(@D) modules
	touch $@

PROGRAMS += $(MODULES_OUT)/samples/module/built
$(MODULES_OUT)/samples/module/built: samples/module/hookchain_sample.c
endif
