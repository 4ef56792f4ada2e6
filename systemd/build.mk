# systemd searches both under /usr and /usr/local, and the second under ~/.local as well.
systemdsystemunitdir = $(prefix)/lib/systemd/system
systemduserunitdir = $(datadir)/systemd/user
tmpfilesdir = $(prefix)/lib/tmpfiles.d

systemd_services = systemd/system/whichgpu.service systemd/user/whichgpu.service
EXTRA_DIST += systemd/system/whichgpu.service.in systemd/user/whichgpu.service.in
CLEANFILES += $(systemd_services)

if LINUX
dist_tmpfiles_DATA = systemd/tmpfiles.d/whichgpu.conf
dist_systemdsystemunit_DATA = systemd/system/whichgpu.socket
dist_systemduserunit_DATA = systemd/user/whichgpu.socket
systemdsystemunit_DATA = systemd/system/whichgpu.service
systemduserunit_DATA = systemd/user/whichgpu.service
endif

systemd/system/whichgpu.service: systemd/system/whichgpu.service.in
systemd/user/whichgpu.service: systemd/user/whichgpu.service.in
$(systemd_services): Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) 's|[@]bindir@|$(bindir)|' $(srcdir)/$@.in >$@
