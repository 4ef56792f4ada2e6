include completions/build.mk
include man/build.mk
include packaging/prometheus/build.mk
include systemd/build.mk

EXTRA_DIST += \
	scripts/build-deb scripts/common.sh scripts/lint scripts/packages.txt scripts/run \
	scripts/setup scripts/stages.sh scripts/test \
	debian/changelog debian/control debian/copyright debian/rules debian/source/format \
	debian/whichgpu.lintian-overrides \
	debian/whichgpu.postinst debian/whichgpu.postrm debian/whichgpu.prerm

# For clang-tidy and clangd. LINT_CPPFLAGS adds what only some programs are built with.
compile_flags.txt: Makefile config.h $(BUILT_SOURCES)
	$(AM_V_GEN)printf '%s\n' -std=c11 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(GIO_CFLAGS) \
		$(LINT_CPPFLAGS) >$@
CLEANFILES += compile_flags.txt
