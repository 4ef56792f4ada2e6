if LINUX
if HAVE_CMOCKA
check_PROGRAMS += tests/daemon/linux/parse_test
TESTS += tests/daemon/linux/parse_test
tests_daemon_linux_parse_test_SOURCES = tests/daemon/linux/parse_test.c daemon/linux/parse.c
tests_daemon_linux_parse_test_LDADD = $(LDADD) $(CMOCKA_LIBS)

check_PROGRAMS += tests/daemon/linux/names/model_name_test
TESTS += tests/daemon/linux/names/model_name_test
tests_daemon_linux_names_model_name_test_SOURCES = tests/daemon/linux/names/model_name_test.c \
	daemon/linux/names/model_family.c daemon/linux/names/model_name.c daemon/linux/names/model_table.c
tests_daemon_linux_names_model_name_test_LDADD = $(LDADD) $(CMOCKA_LIBS)

check_PROGRAMS += tests/daemon/linux/holders/load_test
TESTS += tests/daemon/linux/holders/load_test
tests_daemon_linux_holders_load_test_SOURCES = tests/daemon/linux/holders/load_test.c \
	daemon/linux/holders/fdinfo.c \
	daemon/linux/parse.c daemon/linux/holders/roles.c \
	daemon/load.c
tests_daemon_linux_holders_load_test_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/daemon/history/timeline_test
TESTS += tests/daemon/history/timeline_test
tests_daemon_history_timeline_test_LDADD = libdaemon.a libcore.a $(LDADD) $(CMOCKA_LIBS)
endif

if HAVE_CMOCKA
check_PROGRAMS += tests/daemon/sources/settle_test tests/daemon/sources/holder_watch_test
TESTS += tests/daemon/sources/settle_test tests/daemon/sources/holder_watch_test
tests_daemon_sources_settle_test_LDADD = $(DAEMON_LIBS) $(CMOCKA_LIBS)
tests_daemon_sources_holder_watch_test_LDADD = $(DAEMON_LIBS) $(CMOCKA_LIBS)
endif
