/* The processes that hold GPUs or have opened them: the result of `who`, and a fact. */
#pragma once

#include "protocol/charge.h"

#define NVIDIA_FILE_PREFIX "/dev/nvidia"
#define NVIDIA_UVM_FILE "/dev/nvidia-uvm"
#define MPS_SERVER "nvidia-cuda-mps" /* its name as the kernel cuts it */
#define KFD_FILE "/dev/kfd"
#define SOUND_FILE_PREFIX "/dev/snd/"
#define SYSFS_FILE_PREFIX "/sys/"

#define SLEEP_DELAY_MS 30000 /* no driver waits longer to suspend an idle GPU */
#define JOB_WINDOW_MS 5000   /* a holder's work is judged over this time */
#define JOB_PERCENT 10       /* on a GPU that lights a display, less is only drawing windows */
#define MEASURING_MS 200     /* the shortest time over which use is measured */

/* Programs that hold a GPU for some purpose other than using it. They are never jobs. */
enum holder_role {
    ROLE_NONE,
    ROLE_INIT,
    ROLE_SEAT_MANAGER,   /* logind or seatd, which opens the GPU for the display server */
    ROLE_DISPLAY_SERVER, /* or compositor */
    ROLE_SOUND_SERVER,
    ROLE_SERVICE, /* such as nvidia-persistenced */
    ROLE_MONITOR, /* such as nvidia-smi */
};

struct process {
    int64_t pid;
    const char *name;
    struct number uid;
};

/* One process on one GPU. */
struct holder {
    const char *gpu; /* NULL if it holds one, but which cannot be told */
    int64_t pid;
    const char *name, *command, *user;
    const char *unit; /* its Slurm job, container or service */
    struct number uid, memory_bytes;
    int64_t since;
    enum tristate job; /* the core decides it; a source leaves it unknown */
    struct number utilization_percent;
    struct number recent_percent; /* over JOB_WINDOW_MS; above 0 if it has worked at all */
    bool computes, draws;         /* the driver lists it as having such a context */
    struct number engine_ms;      /* how long it has been seen to keep the GPU busy */
    struct number gpu_time_ms;    /* in all, since it started, where the driver tells */
    enum holder_role role;
    const char *partition; /* the UUID of the MIG partition that it runs on */
    struct texts files;    /* such as /dev/dri/renderD128 */
};
struct holder_list ARRAY_OF(struct holder);

/* A program that opened a GPU lately. The runs that one program started count as one opener. */
struct opener {
    const char *gpu;
    struct process process; /* the latest run; its pid is 0 if it could not be identified */
    const char *started_by;
    enum holder_role role;
    int64_t count, first, last;
    bool polling;     /* it has opened the GPU three times or more, and has not stopped */
    const char *file; /* the sysfs file that it read, if that is all it did last time */
    bool traced;      /* the last time, the kernel's trace showed it wake the GPU */
    bool guessed;     /* the last time, no process was seen, and this one is the likeliest */
};
struct openers ARRAY_OF(struct opener);

/* How long a process held a GPU during one time awake. */
struct held_time {
    struct process process;
    int64_t ms;
};
struct held_times ARRAY_OF(struct held_time);

/* A program that has opened a GPU or worked on it during one time awake. */
struct use {
    struct process process;
    int64_t at; /* when it last opened it, was seen to work on it, or let go of it */
    bool idle;  /* it gave the GPU no work when it was last measured */
};
struct uses ARRAY_OF(struct use);

/* Something other than a known program that woke a GPU or kept it awake. */
struct other_use {
    const char *words, *subject; /* as in a reason */
    int64_t at;
    bool by_firmware;
};

/* A time awake that has not ended. */
struct awake_period {
    const char *gpu;
    int64_t since; /* unknown if the wake was not seen */
    struct held_times held_by;
    struct charges charges;
    const struct process *woken_by;
    bool traced; /* the kernel's trace showed what woke it */
    struct uses uses;
    const struct other_use *other_use; /* the latest */
};
struct awake_periods ARRAY_OF(struct awake_period);

/* Wakes of one GPU with one cause, which have followed each other and have not stopped. */
struct wake_run {
    const char *gpu;
    const struct process *process; /* its latest run; NULL if nothing is to blame */
    int64_t count, first, last;
};
struct wake_runs ARRAY_OF(struct wake_run);

struct holders {
    struct holder_list processes;
    bool hidden;    /* some processes could not be examined */
    bool measuring; /* some use is unknown, and will be known after MEASURING_MS */

    const char *error; /* why programs that open a GPU are not noticed at once; or NULL */

    /* Only in the result of `who`. */
    bool in_container; /* the daemon is, so processes outside that are among the hidden */
    struct openers openers;
    struct awake_periods awake;
    struct wake_runs waking;
};

/* A program other than our own helpers opened a device file, read a sysfs file or woke a GPU. */
struct device_open {
    const char *gpu;        /* NULL if the file serves several */
    const char *file;       /* NULL if it is traced */
    struct process process; /* its pid is 0 if it could not be identified */
    const char *started_by;
    enum holder_role role;
    int64_t ago_ms;
    bool held_already;
    bool traced; /* the kernel says that this process woke the GPU; with pid 0, the kernel itself */
};
struct device_opens ARRAY_OF(struct device_open);

struct holder_update {
    struct holders table;
    struct device_opens opens; /* since the last update; unknown where opens are not announced */
};

extern const struct schema holder_role_schema, process_schema, holder_schema, opener_schema,
    held_time_schema, other_use_schema, awake_period_schema, wake_run_schema, holders_schema,
    device_open_schema, holder_update_schema;

struct process holder_process(const struct holder *holder);

bool process_is_same_program(const struct process *a, const struct process *b);

/* A `waker` of NULL stands for the wakes that nothing is to blame for. */
bool wake_run_is_of(const struct wake_run *run, const char *gpu_id, const struct process *waker);

/* Its user's name, or else its uid as text; NULL if both are unknown. */
const char *holder_user(struct arena *arena, const struct holder *holder);

/* The first entry with this pid, or NULL. */
struct holder *holders_find(struct holder_list holders, int64_t pid);

void holders_sort_busiest_first(struct holder_list holders);

/* Copies who the process is, and nothing about its use of a GPU. The texts are shared. */
void holder_take_identity(struct holder *holder, const struct holder *from);

/* Whether one of its files starts with `prefix`. */
bool holder_has_file(const struct holder *holder, const char *prefix);

/* Whether it holds /dev/nvidia-uvm, and has no role: nvidia-persistenced may hold that too. */
bool holder_is_cuda_program(const struct holder *holder);

/* Whether its context is for computing alone. The MPS server's is only there for its clients. */
bool holder_only_computes(const struct holder *holder);

/* Whether it has a context for computing, or gave the GPU work when it was last measured. */
bool holder_works(const struct holder *holder);

/* All but the jobs of other cards, which have a card open only because CUDA opens them all. */
struct holder_list holders_without_other_cards_jobs(struct arena *arena,
                                                    struct holder_list holders);

/* Whether it holds /dev/nvidia-uvm or /dev/kfd, as a CUDA or ROCm program does. */
bool holder_has_compute_file(const struct holder *holder);

/* Whether the role is a part of the desktop, which holds every GPU and must not be quit. */
bool role_is_desktop(enum holder_role role);

/* Why a holder with this role has the GPU open; NULL for ROLE_NONE. */
const char *role_explanation(enum holder_role role);
