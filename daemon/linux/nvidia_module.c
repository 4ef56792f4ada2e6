#include "daemon/linux/nvidia_module.h"

#include "base/text.h"
#include "daemon/linux/files.h"

#include <string.h>

/* The closed module taints the kernel as proprietary. */
enum tristate nvidia_module_is_open(void)
{
    struct short_text banner = file_line("/proc/driver/nvidia", "version");
    if (text_starts_with(banner.text, "NVRM"))
        return tristate_of(text_contains(banner.text, "Open Kernel Module"));
    struct short_text taint = file_line("/sys/module/nvidia", "taint");
    return *taint.text ? tristate_of(!strchr(taint.text, 'P')) : UNKNOWN;
}
