# What needs GIO is one optional program, so that the client and a server do not load it.
if HAVE_GIO
pkglibexec_PROGRAMS += libexec/whichgpu/desktop
endif
libexec_whichgpu_desktop_SOURCES = \
	client/desktop/app_search.c \
	client/desktop/apps.c client/desktop/apps.h \
	client/desktop/autostart.c \
	client/desktop/desktop.h \
	client/desktop/entries.c client/desktop/entries.h \
	client/desktop/file_types.c client/desktop/file_types.h \
	client/desktop/main.c \
	client/desktop/notification.c client/desktop/notification.h \
	client/desktop/override.c client/desktop/override.h \
	client/desktop/pin.c \
	client/desktop/pin_limits.c \
	client/desktop/pin_start.c \
	client/desktop/pins.c client/desktop/pins.h \
	client/desktop/script.c client/desktop/script.h \
	client/desktop/tray.c \
	client/desktop/tray_icon.c client/desktop/tray_icon.h \
	client/desktop/tray_item.c client/desktop/tray_item.h \
	client/desktop/tray_menu.c client/desktop/tray_menu.h \
	$(client_linux_sources)
libexec_whichgpu_desktop_LDADD = $(CLIENT_LIBS) $(GIO_LIBS)
libexec_whichgpu_desktop_CPPFLAGS = $(AM_CPPFLAGS) $(GIO_CFLAGS)

launcherdir = $(datadir)/applications
icondir = $(datadir)/icons/hicolor/scalable/apps
if HAVE_GIO
launcher_DATA = share/applications/whichgpu-tray.desktop
dist_icon_DATA = client/desktop/whichgpu.svg
endif
EXTRA_DIST += client/desktop/whichgpu-tray.desktop.in
CLEANFILES += share/applications/whichgpu-tray.desktop

share/applications/whichgpu-tray.desktop: client/desktop/whichgpu-tray.desktop.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(SED) 's|[@]bindir@|$(bindir)|' $(srcdir)/client/desktop/whichgpu-tray.desktop.in >$@
