/* What packages.c and nvidia_packages.c share. */
#pragma once

#include "client/doctor/check.h"

enum distribution { UBUNTU, DEBIAN, FEDORA, ARCH, OTHER_DISTRIBUTION };

/* How to get some software. With neither member, only its name is known. */
struct offer {
    struct texts packages;
    const char *source; /* in words */
    bool is_installed;  /* its package is, so a file is missing or damaged */
};

/* NVIDIA's whole driver, for a machine that has none. */
struct offer offer_nvidia_driver(const struct check *check, enum distribution distribution);

/* A library of NVIDIA's, from the same series and release as the loaded module. */
struct offer offer_nvidia_library(const struct check *check, enum distribution distribution,
                                  enum software software);
