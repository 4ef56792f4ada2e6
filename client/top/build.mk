# `whichgpu top` is a program of its own, so that the client does not load ncurses.
pkglibexec_PROGRAMS += libexec/whichgpu/top
libexec_whichgpu_top_SOURCES = \
	client/top/frame.c client/top/frame.h \
	client/top/gpus.c \
	client/top/graph.c client/top/graph.h \
	client/top/main.c \
	client/top/processes.c \
	client/top/screen.c client/top/screen.h \
	client/top/snapshot.c client/top/snapshot.h \
	client/top/view.c client/top/view.h
if LINUX
libexec_whichgpu_top_SOURCES += $(client_linux_sources)
else
libexec_whichgpu_top_SOURCES += $(client_darwin_sources)
endif
libexec_whichgpu_top_LDADD = $(CLIENT_LIBS) $(NCURSES_LIBS) -lpthread
libexec_whichgpu_top_CPPFLAGS = $(AM_CPPFLAGS) $(NCURSES_CFLAGS)
