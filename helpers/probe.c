/* probe-API: reports what one driver knows. It creates no context. */
#include "helpers/driver.h"
#include "protocol/drivers.h"
#include "protocol/vendors.h"

static enum driver_family family_of(enum api api, const char *library)
{
    const struct api_driver *driver = api_driver_find(api, NULL, library);
    const char *vendor_id = driver ? driver->vendor_id : NULL;
    if (text_equal(vendor_id, VENDOR_NVIDIA))
        return FAMILY_NVIDIA;
    return api == API_OPENCL && text_equal(vendor_id, VENDOR_AMD) ? FAMILY_ROCM : FAMILY_OTHER;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !*argv[1])
        reply_usage("probe-API LIBRARY [SYSFS-DEVICE...] [" PROBE_CLOSED_NODES " DRM-NODE...]");

    struct probe_answer reply = {0};
    reply_begin(&probe_answer_schema, &reply, &reply.outcome);
    char **awake = argv + 2;
    for (char **argument = awake; *argument; argument++) {
        if (text_equal(*argument, PROBE_CLOSED_NODES)) {
            *argument = NULL;
            driver_confine(argument + 1);
        }
    }
    reply_postpone_unless_awake(awake); /* a library may open a GPU as it loads */
    driver_list(&reply, argv[1], awake);

    const char *refused = driver_refused_file(family_of(reply.api, argv[1]));
    reply.denied = refused != NULL;
    if (refused && !reply.devices.count)
        reply_error(RUNTIME_DENIED, "no permission to open %s", refused);
    reply_end(RUNTIME_OK);
}
