#pragma once

/* Removes from our environment, and so from every helper's, whatever would hide a GPU. */
void environment_clear_gpu_filters(void);
