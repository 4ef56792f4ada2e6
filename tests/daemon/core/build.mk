core_json_sources = tests/daemon/core/core_json.c tests/daemon/core/core_json.h

check_PROGRAMS += tests/daemon/core/simulation
TESTS += tests/daemon/core/simulation
tests_daemon_core_simulation_SOURCES = tests/daemon/core/simulation.c $(core_json_sources)
tests_daemon_core_simulation_LDADD = libcore.a $(LDADD)

if HAVE_CMOCKA
check_PROGRAMS += tests/daemon/core/stories
TESTS += tests/daemon/core/stories
tests_daemon_core_stories_SOURCES = $(core_json_sources) \
	tests/daemon/core/account_test.c \
	tests/daemon/core/active_test.c \
	tests/daemon/core/cause_test.c \
	tests/daemon/core/jobs_test.c \
	tests/daemon/core/join_test.c \
	tests/daemon/core/probing_test.c \
	tests/daemon/core/story.c tests/daemon/core/story.h
tests_daemon_core_stories_LDADD = libcore.a $(LDADD) $(CMOCKA_LIBS)
endif
