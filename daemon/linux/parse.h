/* The formats of the kernel and the system, as pure functions that take any bytes. */
#pragma once

#include "protocol/pci.h"
#include "protocol/state.h"

/* A whole number, decimal or 0x, that white space or the end follows; else NAN. */
double parse_number(const char *text);

/* NULL after the last line. */
const char *parse_next_line(const char *line);

/* What follows `key` and blanks on the first line that starts with `key`; else NULL. */
const char *parse_field(const char *text, const char *key);

/* The word in platform_profile. */
enum power_profile parse_profile(const char *word);

struct switcheroo_client {
    bool active;
    bool off; /* it does not wake on demand */
    bool asleep;
};

/* Finds a GPU among vga_switcheroo's lines, such as "1:DIS: :DynOff:0000:01:00.0". */
bool parse_switcheroo(const char *text, const char *id, struct switcheroo_client *client);

/* The part of a descriptor's link from /dev on, if it may be a GPU's device file; else NULL. */
const char *parse_device_link(const char *target);

/* The library that a .icd file names, cut out of `text` in place; else NULL. */
const char *parse_icd(char *text);

/* The path of a library in ld.so.cache, whose `length` bytes a NUL must follow; else NULL. */
const char *parse_loader_cache(const char *cache, size_t length, const char *name);

/* Cuts "AD107M [GeForce RTX 4060]" down to the name in brackets, in place. */
const char *parse_product_name(char *name);

/* The words of the first line, without any quotes. */
struct texts parse_words(struct arena *arena, const char *line);

/* The words of os-release's ID, then those of ID_LIKE. */
struct texts parse_distribution(struct arena *arena, const char *os_release);
