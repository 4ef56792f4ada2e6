# All but main and the platform's files is in a library, which the unit tests link too.
noinst_LIBRARIES += libclient.a
libclient_a_SOURCES =
CLIENT_LIBS = libclient.a $(LDADD)

bin_PROGRAMS += bin/whichgpu
bin_whichgpu_SOURCES = client/main.c
bin_whichgpu_LDADD = $(CLIENT_LIBS)

include client/arguments/build.mk
include client/bench/build.mk
include client/choose/build.mk
include client/commands/build.mk
include client/connection/build.mk
include client/desktop/build.mk
include client/doctor/build.mk
include client/environment/build.mk
include client/events/build.mk
include client/glance/build.mk
include client/metrics/build.mk
include client/platform/build.mk
include client/render/build.mk
include client/terminal/build.mk
include client/top/build.mk
