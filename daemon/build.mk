# All that is portable, main included, is in libraries: a platform's folder adds the rest.
noinst_LIBRARIES += libcore.a libdaemon.a
DAEMON_LIBS = libdaemon.a libcore.a libcommon.a $(UV_LIBS) $(CJSON_LIBS)

bin_PROGRAMS += bin/whichgpud
bin_whichgpud_SOURCES =
bin_whichgpud_LDADD = $(DAEMON_LIBS)

libdaemon_a_SOURCES = \
	daemon/daemon.c daemon/daemon.h \
	daemon/flags.c daemon/flags.h \
	daemon/load.c daemon/load.h \
	daemon/main.c \
	daemon/methods.c daemon/methods.h \
	daemon/options.c daemon/options.h \
	daemon/pipeline.c daemon/pipeline.h \
	daemon/platform.h \
	daemon/stages.c daemon/stages.h

include daemon/capture/build.mk
include daemon/core/build.mk
include daemon/darwin/build.mk
include daemon/history/build.mk
include daemon/linux/build.mk
include daemon/server/build.mk
include daemon/sources/build.mk
