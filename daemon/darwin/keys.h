/* The registry properties that are read, by the entry that has them. */
#pragma once

/* A PCI device. An accelerator may have some of these too. */
#define KEY_PCI_ADDRESS "pcidebug"
#define KEY_MODEL "model"
#define KEY_VENDOR_ID "vendor-id"
#define KEY_DEVICE_ID "device-id"
#define KEY_MEMORY_MB "VRAM,totalMB"
#define KEY_MEMORY_BYTES "VRAM,totalsize"
#define KEY_THUNDERBOLT "IOPCITunnelled"

/* An accelerator, which is the driver of a GPU. */
#define KEY_DRIVER_NAME "CFBundleIdentifier"
#define KEY_DRIVER_VERSION "IOSourceVersion"
#define KEY_GRAPHICS_CONTROL "AGCInfo"
#define KEY_CORE_COUNT "gpu-core-count"
#define KEY_STATISTICS "PerformanceStatistics"

/* A program's connection to an accelerator. */
#define KEY_CREATOR "IOUserClientCreator"
#define KEY_APP_USAGE "AppUsage"
#define KEY_GPU_TIME "accumulatedGPUTime"

/* A display, or a framebuffer on Apple silicon. */
#define KEY_CONNECT_FLAGS "IODisplayConnectFlags"
#define KEY_EDID "IODisplayEDID"
#define KEY_POWER_MANAGEMENT "IOPowerManagement"
#define KEY_BOOT_DISPLAY "AAPL,boot-display"
#define KEY_DISPLAY_ATTRIBUTES "DisplayAttributes"
#define KEY_EXTERNAL "external"

/* The mux. */
#define KEY_ACTIVE_GPU "ActiveGPU"
#define KEY_ACTIVE_POLICY "ActivePolicy"
#define KEY_TASK_LIST "task-list"
#define KEY_EXTERNAL_DISPLAY "ExternalDisplayPresent"
#define KEY_TIME_ON_INTEGRATED "RunTime-Integrated"
