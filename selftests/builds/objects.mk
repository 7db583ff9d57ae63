# SPDX-License-Identifier: GPL-2.0
# In a build directory, print "y OBJECT" or "m OBJECT" for what kbuild would build below $(obj).
# Of the folders outside net/, only those that lead to $(WANTED) are entered.

this := $(lastword $(MAKEFILE_LIST))
src := $(srctree)/$(obj)

.PHONY: list
list:

include include/config/auto.conf
include $(srctree)/scripts/Kbuild.include
include $(kbuild-file)
include $(srctree)/scripts/Makefile.lib

leads_on = $(filter net/%,$1)$(filter $1/%,$(WANTED))

list:
	@$(foreach object,$(real-obj-y),echo y $(object);)
	@$(foreach object,$(real-obj-m),echo m $(object);)
	@$(foreach dir,$(subdir-ym),$(if $(call leads_on,$(dir)),$(MAKE) -f $(this) obj=$(dir) &&)) :
