libclient_a_SOURCES += \
	client/platform/claims.c client/platform/claims.h \
	client/platform/desktop.h \
	client/platform/keeper.c client/platform/keeper.h \
	client/platform/lineage.h \
	client/platform/process.c client/platform/process.h \
	client/platform/session.c client/platform/session.h \
	client/platform/service.h

client_linux_sources = client/platform/desktop_linux.c client/platform/service_linux.c
client_darwin_sources = client/platform/desktop_darwin.c client/platform/service_darwin.c
if LINUX
libclient_a_SOURCES += client/platform/lineage_linux.c
bin_whichgpu_SOURCES += $(client_linux_sources)

# The client as a Mac has it, so that its notifications and its use of launchd are tested here too.
check_PROGRAMS += tests/whichgpu-darwin
tests_whichgpu_darwin_SOURCES = client/main.c $(client_darwin_sources) \
	client/platform/lineage_darwin.c
tests_whichgpu_darwin_LDADD = $(CLIENT_LIBS)
else
libclient_a_SOURCES += client/platform/lineage_darwin.c
bin_whichgpu_SOURCES += $(client_darwin_sources)
endif
