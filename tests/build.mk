EXTRA_DIST += setup.cfg tests/compatibility/samples tests/reports tests/harness/databases \
	tests/harness/tsan.supp

if LINUX
# Preloaded into programs built with and without sanitizers, so it has none.
check_PROGRAMS += tests/harness/isolate.so
tests_harness_isolate_so_SOURCES = tests/harness/isolate.c
tests_harness_isolate_so_CFLAGS = -std=c11 $(WARNING_CFLAGS) -fPIC
tests_harness_isolate_so_LDFLAGS = -shared
tests_harness_isolate_so_LDADD = $(DL_LIBS)
endif

# Every Python file under tests/ is distributed, so a new one needs no entry here.
dist-hook: dist-python-tests
.PHONY: dist-python-tests
dist-python-tests:
	(cd $(srcdir) && find tests -name debian -prune -o -name '*.py' -print | \
		tar -cf - -T -) | tar -xf - -C $(distdir)

EXTRA_DIST += tests/kernel/fetch tests/kernel/init tests/kernel/laptop/Kbuild \
	tests/kernel/laptop/laptop.c

# Debian's Python modules are there for its own interpreter, whichever comes first on PATH.
.PHONY: check-kernel clean-kernel
check-kernel: all
	WHICHGPU_BUILD=$(abs_builddir) /usr/bin/python3 -B -m pytest --heavy $(srcdir)/tests/kernel

distclean-local: clean-kernel
clean-kernel:
	rm -rf tests/kernel/debian
