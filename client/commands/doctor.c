/* whichgpu doctor: gathers the evidence, and prints the findings. */
#include "client/doctor/doctor.h"
#include "base/files.h"
#include "client/arguments/arguments.h"
#include "client/commands/ask.h"
#include "client/connection/history_pages.h"
#include "client/environment/drivers.h"
#include "client/platform/process.h"
#include "client/platform/session.h"
#include "client/terminal/output.h"
#include "protocol/limits.h"
#include "protocol/os.h"
#include "protocol/times.h"

#include <glob.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUP_LIMIT (64 * KIB)
#define FLATPAK_PLATFORM "runtime/org.freedesktop.Platform."
#define REMOVALS_KEPT_MS (30 * DAY_MS)

static bool is_user_service(struct arena *arena, const struct status *status)
{
    struct buffer groups = {0};
    char *path = arena_printf(arena, "/proc/%" PRId64 "/cgroup", status->pid);
    bool service = !status->system && file_read(path, CGROUP_LIMIT, &groups) &&
                   text_contains(groups.data, "/whichgpu.service");
    buffer_free(&groups);
    return service;
}

/* The daemon reports paths with links resolved, and /usr/local/cuda is a link. */
static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return text_equal(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static struct texts find_files(struct arena *arena, const char *folder, const char *pattern)
{
    struct texts found = {0};
    glob_t matches = {0};
    glob(arena_printf(arena, "%s/%s", folder, pattern), 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        *array_add(arena, &found) = arena_text(arena, matches.gl_pathv[i] + strlen(folder));
    globfree(&matches);
    return found;
}

/* The system's daemon cannot see the user's own installation. */
static struct texts list_flatpak_drivers(struct arena *arena)
{
    const char *home = arena_printf(arena, "%s/.local/share", text_from_environment("HOME", ""));
    const char *own =
        arena_printf(arena, "%s/flatpak", text_from_environment("XDG_DATA_HOME", home));
    const char *installations[] = {text_from_environment("FLATPAK_USER_DIR", own),
                                   text_from_environment("FLATPAK_SYSTEM_DIR", "/var/lib/flatpak")};
    struct texts drivers = {0};
    bool has_app = false;
    for (size_t i = 0; i < COUNT(installations); i++) {
        has_app |= find_files(arena, installations[i], "app/*/*/*/active").count > 0;
        struct texts paths = find_files(arena, installations[i], FLATPAK_PLATFORM "GL*/*/*/active");
        array_each (path, paths) {
            const char *name = *path + strlen("/" FLATPAK_PLATFORM);
            *array_add(arena, &drivers) =
                arena_printf(arena, "%.*s", (int)strcspn(name, "/"), name);
        }
    }
    return has_app ? drivers : (struct texts){0};
}

/* A session keeps the groups that it began with. */
static bool account_is_in_group_of(const char *path)
{
    struct stat status;
    struct passwd user_entry, *user = NULL;
    struct group group_entry, *group = NULL;
    char user_strings[16 * KIB], group_strings[64 * KIB];
    getpwuid_r(geteuid(), &user_entry, user_strings, sizeof user_strings, &user);
    if (stat(path, &status) == 0)
        getgrgid_r(status.st_gid, &group_entry, group_strings, sizeof group_strings, &group);
    for (char **member = group && user ? group->gr_mem : NULL; member && *member; member++)
        if (text_equal(*member, user->pw_name))
            return true;
    return false;
}

static struct caller describe_caller(struct arena *arena, const char *socket)
{
    struct caller caller = {getenv,
                            same_file,
                            program_is_installed,
                            .program = arena_adopt(arena, os_program_path()),
                            .socket = socket,
                            .is_root = geteuid() == 0};
    struct stat status;
    const char *folder = text_from_environment("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *vendors = text_from_environment("OCL_ICD_VENDORS", folder);
    bool is_folder = stat(vendors, &status) == 0 && S_ISDIR(status.st_mode);
    caller.names_one_icd = !is_folder && (text_contains(path_name(vendors), ".icd") ||
                                          text_contains(path_name(vendors), ".so"));
    caller.icd_folder = caller.names_one_icd ? folder : vendors;
    for (char *rest = arena_text(arena, getenv("LD_LIBRARY_PATH")); rest && !caller.cuda_library;) {
        char *path = arena_printf(arena, "%s/libcuda.so.1", strsep(&rest, ":"));
        caller.cuda_library = arena_adopt(arena, realpath(path, NULL));
    }
    caller.vulkan_override = vulkan_override_variable();
    caller.manifests = vulkan_manifests_read(arena, vulkan_search_path(arena));
    caller.usual_manifests = vulkan_manifests_read(arena, vulkan_usual_search_path(arena));
    return caller;
}

static void add_callers_view(struct arena *arena, struct evidence *evidence)
{
    struct caller *caller = &evidence->caller;
    const struct state *state = &evidence->state;
    struct allocation allocation = allocation_read(arena, state, getenv);
    struct environment environment = {.arena = arena, .caller = &allocation};
    struct loader_drivers drivers = drivers_of_opencl_vendors(&environment);
    array_extend(arena, &drivers, drivers_of_opencl_filenames(&environment));
    caller->opencl_libraries.known = true;
    array_each (driver, drivers)
        *array_add(arena, &caller->opencl_libraries) = driver->library;

    caller->access = allocation.access;
    caller->flatpak_drivers = list_flatpak_drivers(arena);
    caller->denied_nodes.known = true;
    array_each (file, evidence->inspection.device_files) {
        struct denied_node node;
        if (!denied_node_read(arena, *file, &node))
            continue;
        *array_add(arena, &caller->denied_nodes) = node;
        if (node.group && account_is_in_group_of(*file))
            *array_add(arena, &caller->joined_groups) = node.group;
    }
}

static struct events ask_presence(struct arena *arena, struct connection *connection)
{
    struct events events = {0};
    struct history_pages pages = {connection, FROM_THE_START,
                                  .types = BIT(EVENT_ADDED) | BIT(EVENT_REMOVED),
                                  .from = wall_clock_ms() - REMOVALS_KEPT_MS};
    for (const struct received *received; (received = history_pages_next(&pages));)
        if (received->event->time >= pages.from)
            *array_add(arena, &events) = *COPY(arena, event, received->event);
    arena_free(&pages.arena);
    return events;
}

/* None of these calls wakes a GPU. */
static struct evidence gather(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    struct evidence evidence = {.caller = describe_caller(arena, flag_text(arguments, "--socket"))};
    struct connection *connection = daemon_connect(arguments);
    unsigned parts = BIT(PART_JOBS) | BIT(PART_INSPECT) | BIT(PART_STATUS) | SLEEP_PARTS;
    struct query_result result = ask_partly(arena, connection, (struct query){parts, .wait = true});
    evidence.state = result.state;
    evidence.sleep = sleep_evidence_of(&result);
    session_add_compositors_variables(arena, &evidence.sleep);
    evidence.status = result.status ? *result.status : (struct status){0};
    warn_if_replay(evidence.state.replay);
    if (!evidence.state.late) /* which is a finding */
        fail_if_stuck(result.stuck);
    if (!evidence.state.replay && !evidence.state.late && result.inspect) {
        evidence.inspection = *result.inspect;
        add_callers_view(arena, &evidence);
    }
    if (!evidence.status.history.error)
        evidence.presence = ask_presence(arena, connection);
    connection_close(connection);
    evidence.under_systemd = is_user_service(arena, &evidence.status);
    return evidence;
}

static void print_field(const char *label, const char *text)
{
    print_text(DIM, "  %-7s", label);
    print_wrapped(PLAIN, 9, text);
}

static void print_finding(const struct finding *finding)
{
    static const enum style styles[] = {
        [SEVERITY_ERROR] = RED, [SEVERITY_WARNING] = YELLOW, [SEVERITY_NOTE] = CYAN};
    print_text(styles[finding->severity], "%s: ", KEYWORD(severity, finding->severity));
    print_line(BOLD, "%s", finding->code);
    if (finding->gpu_names)
        print_field("GPU", finding->gpu_names);
    print_field("Found", finding->problem);
    print_field("Cure", finding->advice);
    if (finding->command) /* on one line however long, so that it can be pasted */
        print_line(BOLD, "%9s%s", "", finding->command);
}

static void print_no_findings(const struct state *state)
{
    size_t count = state->gpus.count;
    size_t idle = 0;
    size_t usable = 0;
    array_each (gpu, state->gpus) {
        usable += gpu->kind != KIND_BMC && gpu->kind != KIND_DISPLAY;
        if (!gpu_idle_reason(gpu))
            continue;
        print_line(PLAIN, "%s (%s) %s.", gpu->name, gpu->id, gpu_idle_reason(gpu));
        idle++;
    }
    if (idle)
        print_line(PLAIN, "Programs cannot use %s. Nothing else was found.",
                   idle == 1 ? "it" : "them");
    else if (!count)
        print_line(GREEN, "No problems found. This machine has no GPU.");
    else if (!usable)
        print_line(PLAIN,
                   "This machine has a display device, but no GPU that can render or compute.");
    else
        print_line(GREEN, "No problems found with %zu GPU%s.", count, count == 1 ? "" : "s");
}

static void print_findings(struct findings findings, const struct state *state)
{
    array_each (finding, findings) {
        if (finding > findings.items)
            print_line(PLAIN, "%s", "");
        print_finding(finding);
    }
    if (!findings.count)
        print_no_findings(state);
    if (state_has_deferred(state)) { /* the result must not seem to cover those drivers */
        output_flush();
        complain("some drivers were not asked, since that would wake a GPU");
        complain_more("to check them too, first run: whichgpu refresh --wake");
    }
}

static int run(const struct arguments *arguments)
{
    struct evidence evidence = gather(arguments);
    struct findings findings = doctor_diagnose(arguments->arena, &evidence);
    if (arguments->json) {
        cJSON *json = ENCODE_ARRAY(finding, findings);
        print_json(json);
        cJSON_Delete(json);
    } else {
        print_findings(findings, &evidence.state);
    }
    array_each (finding, findings)
        if (finding->severity == SEVERITY_ERROR)
            return EXIT_NO;
    return EXIT_YES;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what is wrong with GPUs and drivers, and how to cure it",
    .details = "It wakes no GPU and changes nothing. It exits 1 if a finding is an error.\n",
    .run = run,
};
