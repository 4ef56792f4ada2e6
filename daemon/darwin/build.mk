# These call no Apple API. Every system has them, so that it can replay a Mac's report.
libdaemon_a_SOURCES += \
	daemon/darwin/apple/apple.h \
	daemon/darwin/displays.c \
	daemon/darwin/gpus.c \
	daemon/darwin/keys.h \
	daemon/darwin/mac.h \
	daemon/darwin/property.c daemon/darwin/property.h \
	daemon/darwin/reading.c \
	daemon/darwin/runtimes.c \
	daemon/darwin/source.c daemon/darwin/source.h \
	daemon/darwin/switching.c

darwin_sources = \
	daemon/darwin/apple/cf_json.c daemon/darwin/apple/cf_json.h \
	daemon/darwin/apple/listener.c \
	daemon/darwin/apple/registry.c \
	daemon/darwin/apple/service.c \
	daemon/darwin/apple/system.c \
	daemon/darwin/holders.c \
	daemon/darwin/inspect.c \
	daemon/darwin/jobs.c \
	daemon/darwin/live.c \
	daemon/darwin/scan.c \
	daemon/darwin/connections.c daemon/darwin/connections.h

if DARWIN
bin_whichgpud_SOURCES += $(darwin_sources)
darwin_frameworks = -framework CoreFoundation -framework IOKit -framework SystemConfiguration
endif
bin_whichgpud_LDFLAGS = $(AM_LDFLAGS) $(darwin_frameworks)

EXTRA_DIST += scripts/cross-build-macos

include launchd/build.mk
include packaging/homebrew/build.mk
include tests/darwin/build.mk
