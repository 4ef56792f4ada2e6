# Fake Apple libraries, under which the darwin sources run on Linux.
if LINUX
fake_apple_cppflags = -isystem $(abs_srcdir)/tests/darwin/sdk \
	-isystem $(abs_srcdir)/tests/darwin/libsystem
fake_apple_library = tests/darwin/libfakes.a
check_LIBRARIES = $(fake_apple_library)
check_PROGRAMS += simulated-mac/whichgpud
endif
LINT_CPPFLAGS = $(fake_apple_cppflags)

tests_darwin_libfakes_a_SOURCES = \
	tests/darwin/fakes/core_foundation.c \
	tests/darwin/fakes/fake.c tests/darwin/fakes/fake.h \
	tests/darwin/fakes/notifications.c \
	tests/darwin/fakes/registry.c \
	tests/darwin/fakes/system.c
tests_darwin_libfakes_a_CPPFLAGS = $(fake_apple_cppflags) $(AM_CPPFLAGS)

# One level below the top, like bin/whichgpud, so that it finds the probes.
simulated_mac_whichgpud_SOURCES = $(darwin_sources) protocol/os_darwin.c
simulated_mac_whichgpud_CPPFLAGS = $(fake_apple_cppflags) $(AM_CPPFLAGS)
simulated_mac_whichgpud_LDADD = $(fake_apple_library) $(DAEMON_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += tests/darwin/os_test
TESTS += tests/darwin/os_test
endif
tests_darwin_os_test_SOURCES = tests/darwin/os_test.c protocol/os_darwin.c
tests_darwin_os_test_CPPFLAGS = $(fake_apple_cppflags) $(AM_CPPFLAGS)
tests_darwin_os_test_LDADD = $(fake_apple_library) $(LDADD) $(CMOCKA_LIBS)

EXTRA_DIST += tests/darwin/libsystem tests/darwin/sdk
