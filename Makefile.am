# One non-recursive Makefile; each folder lists its own files in a build.mk.
# The build tree has the installed layout (bin/, libexec/, share/), so it runs in place.

AM_CPPFLAGS = -I$(srcdir) -include config.h $(PLATFORM_CPPFLAGS) $(CJSON_CFLAGS) $(UV_CFLAGS) \
	$(UDEV_CFLAGS) $(OPENCL_CFLAGS) $(VULKAN_CFLAGS) $(CMOCKA_CFLAGS) \
	-DBINDIR='"$(bindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(HARDENING_CFLAGS) $(SIZE_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS) $(SIZE_LDFLAGS)
ARFLAGS = cr
LDADD = libcommon.a $(CJSON_LIBS)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LIBRARIES =
check_DATA =
dist_pkgdata_DATA = share/whichgpu/macbook.jsonl
dist_doc_DATA = CHANGELOG.md LICENSE README.md
TESTS =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy

include base/build.mk
include protocol/build.mk
include reasons/build.mk
include client/build.mk
include daemon/build.mk
include helpers/build.mk
include tools/build.mk
include docs/build.mk
include examples/build.mk
include packaging/build.mk
include tests/build.mk
include tests/base/build.mk
include tests/client/build.mk
include tests/daemon/build.mk
include tests/daemon/core/build.mk
include tests/fakes/build.mk
include tests/fuzz/build.mk
include tests/reasons/build.mk
include tests/speed/build.mk
include tests/faults/build.mk
include tests/stress/build.mk
