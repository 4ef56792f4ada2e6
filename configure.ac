AC_PREREQ([2.69])
AC_INIT([whichgpu], [0.2.0])
AC_CONFIG_SRCDIR([daemon/platform.h])
AC_CONFIG_AUX_DIR([autotools])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
PKG_PROG_PKG_CONFIG

AS_CASE([$host_os],
  [linux*], [platform=linux PLATFORM_CPPFLAGS=-D_GNU_SOURCE],
  [darwin*], [platform=darwin PLATFORM_CPPFLAGS=-D_DARWIN_C_SOURCE],
  [AC_MSG_ERROR([whichgpu runs on Linux and macOS, not on $host_os])])
AC_SUBST([PLATFORM_CPPFLAGS])
AM_CONDITIONAL([LINUX], [test "$platform" = linux])
AM_CONDITIONAL([DARWIN], [test "$platform" = darwin])

PKG_CHECK_MODULES([CJSON], [libcjson >= 1.7.13])
PKG_CHECK_MODULES([UV], [libuv >= 1.40])
AS_IF([test "$platform" = linux], [
  PKG_CHECK_MODULES([UDEV], [libudev])
  PKG_CHECK_MODULES([NCURSES], [ncursesw])
  PKG_CHECK_MODULES([OPENCL], [OpenCL])
  PKG_CHECK_MODULES([VULKAN], [vulkan >= 1.2.182])
  AC_SUBST([DL_LIBS], [-ldl])
], [
  OPENCL_LIBS="-framework OpenCL"
  # macOS has one ncurses, which handles UTF-8.
  NCURSES_LIBS=-lncurses
])

AC_ARG_WITH([gio],
  [AS_HELP_STRING([--without-gio], [leave out the tray icon, pins and notifications on Linux])])
have_gio=no
AS_IF([test "$platform" = linux && test "$with_gio" != no], [
  PKG_CHECK_MODULES([GIO], [gio-unix-2.0 >= 2.66], [have_gio=yes], [
    AS_IF([test "$with_gio" = yes], [AC_MSG_ERROR([$GIO_PKG_ERRORS])])
    AC_MSG_WARN([GIO was not found, so the tray icon, pins and notifications are left out])])])
# GLib's headers are not written for our warnings.
GIO_CFLAGS=$(echo " $GIO_CFLAGS" | $SED 's/ -I/ -isystem/g')
AM_CONDITIONAL([HAVE_GIO], [test "$have_gio" = yes])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# ADD_WORKING_FLAGS(VARIABLE, FLAGS): appends each flag that the toolchain takes without a word.
AC_DEFUN([ADD_WORKING_FLAGS], [
  for flag in $2; do
    AC_MSG_CHECKING([whether $CC takes $flag])
    given_cflags=$CFLAGS
    CFLAGS="$CFLAGS -Werror $flag"
    AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
                                     int main(void) { return 0; }]])],
      [$1="$$1 $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    CFLAGS=$given_cflags
  done
  AC_SUBST([$1])
])

ADD_WORKING_FLAGS([WARNING_CFLAGS], [-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 \
  -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wundef -Wvla])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
    [build with AddressSanitizer and UBSan, or with ThreadSanitizer])])
AS_CASE([${enable_sanitizers:-no}],
  [no], [SANITIZER_FLAGS=],
  [yes],
    [SANITIZER_FLAGS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"],
  [thread], [
    SANITIZER_FLAGS=-fsanitize=thread
    # Linked statically, as Clang always does, it sees each call before a preloaded library can.
    ADD_WORKING_FLAGS([SANITIZER_FLAGS], [-static-libtsan])],
  [AC_MSG_ERROR([--enable-sanitizers takes 'thread' or no value, not '$enable_sanitizers'])])
AC_SUBST([SANITIZER_FLAGS])

AC_ARG_ENABLE([hardening],
  [AS_HELP_STRING([--disable-hardening], [leave out the compiler's and linker's defences])])
AS_IF([test "$enable_hardening" != no], [
  ADD_WORKING_FLAGS([HARDENING_CFLAGS],
    [-fPIE -fstack-protector-strong -fstack-clash-protection -fcf-protection])
  # Fortified calls bypass the sanitizers' checks.
  AS_IF([test -z "$SANITIZER_FLAGS"],
    [ADD_WORKING_FLAGS([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2])])
  AS_IF([test "$platform" = linux], [HARDENING_LDFLAGS="-pie -Wl,-z,relro,-z,now,--as-needed"])
])
AC_SUBST([HARDENING_LDFLAGS])

# The client's start-up time is mostly page faults, so unused code and tables are left out, and
# the other tables and their relocations are packed.
ADD_WORKING_FLAGS([SIZE_CFLAGS], [-ffunction-sections -fdata-sections -malign-data=abi])
AS_IF([test "$platform" = linux],
  [ADD_WORKING_FLAGS([SIZE_LDFLAGS], [[-Wl,--gc-sections -Wl,-z,pack-relative-relocs]])])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_LINKS([share/whichgpu/macbook.jsonl:share/whichgpu/macbook.jsonl])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
