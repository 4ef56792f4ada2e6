/* NVIDIA's loaded kernel module. */
#pragma once

#include "protocol/schema.h"

/* Whether it is the open one. It wakes no GPU. */
enum tristate nvidia_module_is_open(void);
