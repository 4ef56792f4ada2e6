# What needs GIO is one optional program, so that the client and a server do not load it.
if HAVE_GIO
pkglibexec_PROGRAMS += libexec/whichgpu/desktop
endif
libexec_whichgpu_desktop_SOURCES = \
	client/desktop/desktop.h \
	client/desktop/main.c \
	$(client_linux_sources)
libexec_whichgpu_desktop_LDADD = $(CLIENT_LIBS) $(GIO_LIBS)
libexec_whichgpu_desktop_CPPFLAGS = $(AM_CPPFLAGS) $(GIO_CFLAGS)
