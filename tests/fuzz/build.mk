# libFuzzer needs clang, so these are built by a make of their own, into objects of their own.
FUZZ_CC = clang
FUZZ_SECONDS = 600
FUZZ_SEED = 0
FUZZ_CFLAGS = -std=c11 -fsanitize=fuzzer,address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all
FUZZ_LIBS = tests/fuzz/libfuzzed.a $(UV_LIBS) $(CJSON_LIBS) $(UDEV_LIBS)
FUZZERS = tests/fuzz/bug_reports \
	tests/fuzz/cache tests/fuzz/journal tests/fuzz/recordings tests/fuzz/facts \
	tests/fuzz/requests tests/fuzz/text
FUZZ_RUNS = fuzz-bug_reports \
	fuzz-cache fuzz-journal fuzz-recordings fuzz-facts fuzz-requests fuzz-text

EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds

if LINUX
EXTRA_PROGRAMS += $(FUZZERS)
EXTRA_LIBRARIES = tests/fuzz/libfuzzed.a
CLEANFILES += $(FUZZERS) tests/fuzz/libfuzzed.a

tests_fuzz_libfuzzed_a_SOURCES = \
	$(libcommon_a_SOURCES) $(libcore_a_SOURCES) $(libdaemon_a_SOURCES) $(linux_sources) \
	client/choose/quantity.c client/terminal/format.c \
	$(core_json_sources) \
	tests/fuzz/exercise.c tests/fuzz/exercise.h \
	tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/mutate.c tests/fuzz/mutate.h
tests_fuzz_libfuzzed_a_CFLAGS = $(FUZZ_CFLAGS)

tests_fuzz_bug_reports_LDADD = $(FUZZ_LIBS)
tests_fuzz_cache_LDADD = $(FUZZ_LIBS)
tests_fuzz_journal_LDADD = $(FUZZ_LIBS)
tests_fuzz_recordings_LDADD = $(FUZZ_LIBS)
tests_fuzz_facts_LDADD = $(FUZZ_LIBS)
tests_fuzz_requests_LDADD = $(FUZZ_LIBS)
tests_fuzz_text_LDADD = $(FUZZ_LIBS)
endif

.PHONY: fuzzers fuzz check-fuzz clean-fuzz $(FUZZ_RUNS)
fuzzers: config.h
	$(MAKE) $(AM_MAKEFLAGS) CC='$(FUZZ_CC)' CFLAGS='-O1 -g' AM_CFLAGS='$(FUZZ_CFLAGS)' $(FUZZERS)

fuzz: $(FUZZ_RUNS)
$(FUZZ_RUNS): fuzzers
	@$(srcdir)/tests/fuzz/run $(@:fuzz-%=%) $(FUZZ_SECONDS) $(FUZZ_SEED)

check-fuzz: clean-fuzz
	$(MAKE) $(AM_MAKEFLAGS) fuzz FUZZ_SECONDS=3 FUZZ_SEED=1

distclean-local: clean-fuzz
clean-fuzz:
	rm -rf tests/fuzz/found
