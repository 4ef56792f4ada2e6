#include "protocol/pci.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool pci_address_parse(const char *text, char address[PCI_ADDRESS_SIZE])
{
    unsigned long fields[4] = {0};
    char separator = '\0';
    size_t count = 0;

    if (!text)
        return false;
    if (strncasecmp(text, "pci", 3) == 0 && text[3] && strchr("-@_", text[3]))
        text += 4;
    for (;; separator = *text++) {
        size_t digits = strspn(text, "0123456789abcdefABCDEF");
        if (digits == 0 || digits > 8 || count == COUNT(fields))
            return false;
        memmove(fields, fields + 1, 3 * sizeof fields[0]);
        fields[3] = strtoul(text, NULL, 16);
        count++;
        text += digits;
        if (!*text || !strchr(":._", *text))
            break;
    }
    if (*text || count < 3 || separator == ':' || fields[1] > 0xff || fields[2] > 0x1f ||
        fields[3] > 7)
        return false;
    snprintf(address, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", (unsigned)fields[0],
             (unsigned)fields[1], (unsigned)fields[2], (unsigned)fields[3]);
    return true;
}

/* Only the domain of an address varies in width, so fewer digits mean a lower address. */
static size_t domain_width(const char *id)
{
    size_t digits = strspn(id, "0123456789abcdef");
    return digits >= 4 && id[digits] == ':' ? digits : PCI_ADDRESS_SIZE;
}

int gpu_id_compare(const char *a, const char *b)
{
    size_t width_a = domain_width(a);
    size_t width_b = domain_width(b);
    return width_a == width_b ? strcmp(a, b) : width_a < width_b ? -1 : 1;
}

const char *pci_address_short(const char *address)
{
    return text_starts_with(address, "0000:") ? address + strlen("0000:") : address;
}
