/* PCI addresses, which serve as GPU ids. */
#pragma once

#include <stdbool.h>

#define PCI_ADDRESS_SIZE sizeof("ffffffff:ff:1f.7")

/*
 * Writes the form that ids use, 0000:01:00.0. Also reads 01:00.0, 00000000:01:00.0 (nvidia-smi),
 * pci-0000_01_00_0 (Mesa) and pci@0000:01:00.0 (lshw), in any letter case.
 */
bool pci_address_parse(const char *text, char address[PCI_ADDRESS_SIZE]);

/* Orders GPU ids: PCI addresses by value, then other names by spelling. */
int gpu_id_compare(const char *a, const char *b);

/* Without the domain if that is the first, as TLP and lspci write it. */
const char *pci_address_short(const char *address);
