/* The reasons, on evidence that each test builds by hand. */
#include "base/buffer.h"
#include "protocol/times.h"
#include "reasons/reasons.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **unused __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define CARD "0000:01:00.0"
#define NOW_MS (1000 * HOUR_MS)
#define assert_has(text, part) assert_non_null(strstr(text, part))
#define assert_lacks(text, part) assert_null(strstr(text, part))

static const struct driver nvidia = {.name = "nvidia"}, amdgpu = {.name = "amdgpu"};

static struct arena arena;
static struct sleep_evidence evidence;
static struct gpu *card;
static struct gpu_sleep_facts *facts;
static struct pci_power function, bridge;
static struct explanation result;

/* A laptop on battery, whose GeForce RTX 4060 is awake though all is set for it to sleep. */
static int set_up(void **unused)
{
    (void)unused;
    evidence = (struct sleep_evidence){
        .state.machine = MACHINE_LAPTOP, .holders.processes.known = true, .now_ms = NOW_MS};
    *array_add(&arena, &evidence.state.gpus) =
        (struct gpu){.id = "0000:00:02.0", .kind = KIND_INTEGRATED, .active = true};
    card = array_add(&arena, &evidence.state.gpus);
    *card = (struct gpu){.id = CARD,
                         .device_id = "28e0",
                         .kind = KIND_DISCRETE,
                         .state = STATE_AWAKE,
                         .usable = true,
                         .sleep_allowed = YES,
                         .driver = &nvidia};
    function = (struct pci_power){CARD, .awake = YES, .sleep_allowed = YES, .powered_off = NO};
    bridge = (struct pci_power){"0000:00:01.0", .awake = YES, .sleep_allowed = YES};
    facts = array_add(&arena, &evidence.facts.gpus);
    *facts = (struct gpu_sleep_facts){CARD, .function = &function, .bridge = &bridge};
    return 0;
}

static int tear_down(void **unused)
{
    (void)unused;
    arena_free(&arena);
    return 0;
}

/* The result is valid until the next holder is added. */
static struct holder *hold(const char *name, enum holder_role role, const char *file)
{
    struct holder *holder = array_add(&arena, &evidence.holders.processes);
    *holder = (struct holder){CARD, (int64_t)evidence.holders.processes.count, name, .role = role};
    *array_add(&arena, &holder->files) = file;
    return holder;
}

static void connect_display(const char *name, bool lit)
{
    *array_add(&arena, &card->displays) =
        (struct display){name, .builtin = text_starts_with(name, "eDP")};
    if (lit)
        *array_add(&arena, &facts->lit_displays) = name;
}

static struct awake_period *wake(int64_t ago_ms)
{
    struct awake_period *period = array_add(&arena, &evidence.holders.awake);
    *period = (struct awake_period){CARD, .since = NOW_MS - ago_ms};
    card->may_sleep = YES;
    return period;
}

/* A program that opened the card as it woke. */
static struct use *use(struct awake_period *period, const char *name)
{
    struct use *added = array_add(&arena, &period->uses);
    *added = (struct use){holder_process(hold(name, ROLE_NONE, "/dev/dri/renderD129")),
                          .at = period->since};
    return added;
}

static void poll_until(int64_t last_ms)
{
    *array_add(&arena, &evidence.holders.openers) =
        (struct opener){CARD,        {9, .name = "nvidia-smi"}, "waybar",        ROLE_MONITOR,
                        .count = 11, .first = last_ms - 20000,  .last = last_ms, .polling = true};
}

/* Asserts the codes, joined by spaces, and returns the first reason. */
static const struct reason *expect(const char *codes)
{
    struct buffer found = {0};
    result = explain_gpu(&arena, &evidence, card);
    array_each (reason, result.reasons) {
        buffer_printf(&found, "%s%s", found.length ? " " : "", KEYWORD(reason_code, reason->code));
        assert_non_null(reason->fix);
        assert_true(!reason->process || reason_names_a_program(reason->code));
        assert_true(reason->code == REASON_UNKNOWN ||
                    reason->certain != text_contains(reason->message, "likely"));
    }
    assert_string_equal(arena_adopt(&arena, buffer_finish(&found)), codes);
    return result.reasons.items;
}

TEST(idle_holders_are_suspects_and_the_desktop_is_only_explained)
{
    hold("systemd", ROLE_INIT, "/dev/dri/card1");
    hold("systemd-logind", ROLE_SEAT_MANAGER, "/dev/dri/card1");
    hold("gnome-shell", ROLE_DISPLAY_SERVER, "/dev/dri/card1");
    const struct reason *reason = expect("unknown");
    assert_has(reason->message, "As usual, it is held by gnome-shell (pid 3)");
    assert_lacks(reason->message, "systemd");
    assert_lacks(reason->fix, "Close");
    hold("firefox", ROLE_NONE, "/dev/dri/renderD129");
    assert_has(expect("unknown")->message, "Suspects: firefox (pid 4).");
}

TEST(a_holder_of_uvm_counts_unless_nvml_shows_no_job)
{
    struct holder *python = hold("python", ROLE_NONE, NVIDIA_UVM_FILE);
    assert_string_equal(expect("process")->process->name, "python");
    python->job = NO;
    expect("unknown");
}

TEST(the_busiest_user_comes_first)
{
    hold("idle-cuda", ROLE_NONE, NVIDIA_UVM_FILE);
    hold("light", ROLE_NONE, "/dev/nvidia0")->utilization_percent = number_of(2);
    hold("heavy", ROLE_NONE, "/dev/nvidia0")->utilization_percent = number_of(90);
    const struct reason *reasons = expect("process process process");
    assert_string_equal(reasons[0].message, "heavy (pid 3) is using it. Its load is 90%.");
    assert_string_equal(reasons[1].process->name, "light");
}

TEST(where_any_holder_keeps_it_awake_the_compositor_is_not_to_be_quit)
{
    facts->held_awake_when_open = true;
    hold("systemd", ROLE_INIT, "/dev/dri/card1");
    hold("pipewire", ROLE_SOUND_SERVER, "/dev/snd/controlC1");
    hold("kwin_wayland", ROLE_DISPLAY_SERVER, "/dev/nvidia0");
    const struct reason *reason = expect("process setting");
    assert_has(reason[1].command, "NVreg_DynamicPowerManagement=0x03");
    assert_has(reason->fix, "Leave kwin_wayland running");
    assert_false(text_contains(reason->fix, "quit"));
}

TEST(a_sound_stream_counts_and_a_mixer_does_not)
{
    hold("wireplumber", ROLE_SOUND_SERVER, "/dev/snd/controlC1");
    expect("unknown");
    hold("pipewire", ROLE_SOUND_SERVER, "/dev/snd/pcmC1D3p");
    assert_has(expect("process")->fix, "another sound output");
}

TEST(a_sound_server_is_not_called_the_display_server)
{
    facts->held_awake_when_open = true;
    hold("pipewire", ROLE_SOUND_SERVER, "/dev/dri/renderD129");
    assert_lacks(expect("process")->message, "display server");
}

TEST(a_laptops_integrated_gpu_is_not_said_to_be_outside_a_laptop)
{
    card->kind = KIND_INTEGRATED;
    card->sleep_allowed = NO;
    assert_lacks(expect("setting")->fix, "outside laptops");
}

TEST(a_poller_is_named_once_and_with_its_starter)
{
    hold("nvidia-smi", ROLE_MONITOR, NVIDIA_UVM_FILE);
    poll_until(NOW_MS);
    const struct reason *reason = expect("polling");
    assert_has(reason->message, "11 times, about every 2 s");
    assert_has(reason->fix, "Stop waybar from polling");
    evidence.holders.openers.items->started_by = "systemd";
    assert_has(expect("polling")->fix, "Stop nvidia-smi from polling");
    evidence.holders.openers.items->started_by = "waybar";
    evidence.now_ms += MINUTE_MS; /* its last visit no longer explains anything */
    expect("unknown");

    card->state = STATE_ASLEEP;
    function.powered_off = YES;
    expect("");
    assert_has(result.note, "but nvidia-smi, started by waybar, opens it again and again");
}

TEST(a_poller_that_was_not_identified_is_not_blamed_on_anyone)
{
    *array_add(&arena, &evidence.holders.openers) =
        (struct opener){CARD, .count = 5, .last = NOW_MS, .polling = true};
    const struct reason *reason = expect("polling");
    assert_has(reason->message, "could not be identified");
    assert_true(!reason->process && !reason->certain);
}

TEST(an_opener_that_has_gone_is_mentioned_only_while_the_card_may_be_waiting_to_sleep)
{
    *array_add(&arena, &evidence.holders.openers) =
        (struct opener){CARD, {9, .name = "nautilus"}, .count = 1, .last = NOW_MS};
    card->may_sleep = YES;
    assert_has(expect("settling")->message, "nautilus");
    evidence.now_ms += MINUTE_MS;
    assert_lacks(expect("unknown")->message, "nautilus");
}

TEST(a_service_that_need_not_block_sleep_is_the_last_resort)
{
    hold("nvidia-persiste", ROLE_SERVICE, "/dev/nvidia0");
    card->sleep_allowed = NO;
    expect("setting");
    card->sleep_allowed = YES;
    assert_string_equal(expect("service")->command,
                        "sudo systemctl mask --now nvidia-persistenced");
    assert_has(expect("service")->message, "no other cause was found");
    facts->nvidia_sleep = NVIDIA_SLEEP_WHEN_IDLE;
    expect("unknown");
    facts->held_awake_when_open = true;
    assert_true(expect("service")->certain);
}

TEST(the_waker_goes_before_a_service_and_is_certain_only_just_after_a_trace)
{
    hold("nvidia-persiste", ROLE_SERVICE, NVIDIA_UVM_FILE);
    struct awake_period *period = wake(1000);
    period->woken_by = &use(period, "game")->process;
    assert_false(expect("process")->certain);
    assert_string_equal(result.reasons.items->command, "whichgpu pin game igpu");
    period->traced = true;
    assert_true(expect("process")->certain);
    evidence.now_ms += 5000;
    assert_false(expect("process")->certain);
}

TEST(a_compositor_that_woke_it_is_named_only_while_that_explains_the_wake)
{
    struct process compositor = holder_process(hold("sway", ROLE_DISPLAY_SERVER, "/dev/dri/card1"));
    wake(1000)->woken_by = &compositor;
    assert_has(expect("process")->fix, "Leave it running");
    evidence.now_ms += MINUTE_MS;
    expect("unknown");
}

TEST(a_name_that_a_shell_would_interpret_is_in_no_command)
{
    use(wake(1000), "a;reboot");
    assert_null(expect("process")->command);
}

TEST(a_waker_that_was_seen_idle_gives_way_to_any_other_cause)
{
    struct awake_period *period = wake(MINUTE_MS);
    struct use *window = use(period, "nautilus");
    period->woken_by = &window->process;
    poll_until(NOW_MS);
    expect("process polling");
    window->idle = true;
    expect("polling");
    evidence.holders.openers.count = 0;
    assert_has(expect("process")->message, "idle when it was last measured");
    period->other_use = &(struct other_use){"power source changed", NULL, NOW_MS, true};
    expect("firmware");
}

TEST(a_poller_is_certain_only_while_its_last_poll_holds_the_card)
{
    struct awake_period *period = wake(MINUTE_MS);
    poll_until(NOW_MS - 1000);
    assert_true(expect("polling")->certain);
    evidence.now_ms += 2000;
    assert_false(expect("polling")->certain);
    period->since = evidence.now_ms;
    period->woken_by = &(struct process){77, .name = "vulkaninfo"};
    assert_string_equal(expect("settling")->process->name, "vulkaninfo");
}

TEST(a_job_that_pauses_is_not_certain_on_a_card_that_can_sleep_with_its_memory)
{
    card->may_sleep = YES;
    struct holder *game = hold("game", ROLE_NONE, "/dev/dri/renderD129");
    game->job = YES;
    game->utilization_percent = game->recent_percent = number_of(40);
    assert_true(expect("process")->certain);
    game->utilization_percent = number_of(0);
    assert_false(expect("process")->certain);
    game->recent_percent = number_of(0);
    poll_until(NOW_MS);
    expect("polling");
}

TEST(an_idle_rocm_process_and_a_reader_of_nvml_are_likely_reasons)
{
    hold("darktable", ROLE_NONE, KFD_FILE)->job = NO;
    assert_false(expect("process")->certain);
    evidence.holders.processes.count = 0;
    struct holder *bar = hold("bar", ROLE_NONE, "/dev/nvidia0");
    assert_has(expect("process")->message, "NVML");
    bar->draws = true;
    expect("unknown");
}

TEST(wakes_with_nobody_to_blame_are_the_firmwares_unless_a_monitor_holds_it)
{
    wake(1000);
    *array_add(&arena, &evidence.holders.waking) =
        (struct wake_run){CARD, NULL, 4, NOW_MS - 1000 - 9 * MINUTE_MS, NOW_MS - 1000};
    assert_has(expect("firmware")->message, "4 times, about every 3 min");
    hold("conky", ROLE_MONITOR, "/dev/nvidia0");
    expect("process");
    card->state = STATE_ASLEEP;
    function.powered_off = YES;
    expect("");
    assert_true(text_contains(result.note, "conky") && text_contains(result.note, "4 times"));
}

TEST(a_card_that_cannot_sleep_outside_a_laptop_gets_its_jobs_and_one_line)
{
    evidence.state.machine = MACHINE_SERVER;
    card->may_sleep = card->sleep_allowed = NO;
    facts->nvidia_sleep = NVIDIA_SLEEP_DISABLED_BY_DEFAULT;
    poll_until(NOW_MS);
    hold("nvidia-persiste", ROLE_SERVICE, NVIDIA_UVM_FILE);
    hold("nvtop", ROLE_MONITOR, "/dev/nvidia0");
    hold("train", ROLE_NONE, NVIDIA_UVM_FILE)->job = YES;
    expect("process setting");
    array_each (reason, result.reasons)
        assert_string_equal(reason->fix, NO_CURE_NEEDED);
}

TEST(a_display_that_is_off_counts_only_with_amdgpu_or_under_nvidias_x11)
{
    connect_display("DP-1", false);
    expect("unknown");
    hold("Xorg", ROLE_DISPLAY_SERVER, "/dev/nvidia0");
    assert_has(expect("display")->message, "X11");
    card->driver = &amdgpu;
    assert_has(expect("display")->message, "even one that is off");
    facts->driver_setting = number_of(-2);
    expect("unknown");
}

TEST(the_cure_for_a_mux_is_the_best_one_at_hand)
{
    card->active = facts->mux = true;
    card->sleep_allowed = NO;
    connect_display("eDP-2", true);
    assert_null(expect("mux display")->command);
    evidence.facts.mux_file = "/sys/mux";
    assert_string_equal(expect("mux display")->command, "echo 1 | sudo tee /sys/mux");
    evidence.is_root = true;
    assert_string_equal(expect("mux display")->command, "echo 1 | tee /sys/mux");
    evidence.switcher = switchers;
    assert_string_equal(expect("mux display")->command, "supergfxctl -m Hybrid");
    evidence.state.pending_mode = MODE_HYBRID;
    assert_has(expect("mux display")->fix, "Reboot");
}

TEST(a_mux_that_follows_demand_is_not_the_reason)
{
    *facts = (struct gpu_sleep_facts){CARD, .mux = true, .held_awake_when_open = true};
    card->active = true;
    connect_display("eDP-1", true);
    hold("Photoshop", ROLE_NONE, "")->files.count = 0;
    assert_string_equal(expect("process")->process->name, "Photoshop");
    facts->demand = DEMAND_EXTERNAL_DISPLAY;
    expect("display process");
    facts->demand = "Energy Saver is set to higher performance";
    assert_has(expect("mux display process")->message, "Energy Saver");
}

TEST(only_turing_is_told_to_ask_for_fine_grained_mode)
{
    for (enum nvidia_sleep sleep = NVIDIA_SLEEP_UNKNOWN; sleep < NVIDIA_SLEEP_UNSUPPORTED;
         sleep++) {
        for (int mode = 0; mode <= 3; mode++) {
            facts->nvidia_sleep = sleep;
            facts->driver_setting = number_of(mode);
            card->sleep_allowed = NO;
            result = explain_gpu(&arena, &evidence, card);
            array_each (reason, result.reasons)
                assert_lacks(reason->fix, "0x02");
        }
    }
    card->device_id = "1f91";
    card->sleep_allowed = YES;
    assert_has(expect("setting")->fix, "NVreg_DynamicPowerManagement=0x02");
    card->device_id = "1c8d";
    assert_has(expect("unsupported")->message, "older than Turing");
}

TEST(a_bridge_only_keeps_the_power_on_under_a_sleeping_card)
{
    expect("unknown");
    bridge.sleep_allowed = NO;
    expect("unknown");
    card->state = STATE_ASLEEP;
    assert_has(expect("setting")->command, "0000:00:01.0/power/control");
    bridge.sleep_allowed = YES;
    assert_has(expect("unsupported")->fix, "pcie_port_pm");
    function.power_off_allowed = NO;
    assert_has(expect("setting")->command, CARD "/d3cold_allowed");
    function = (struct pci_power){CARD, .powered_off = YES};
    expect("");
}

TEST(a_hidden_job_is_admitted_without_a_name)
{
    card->jobs = number_of(1);
    evidence.holders.hidden = true;
    assert_has(expect("unknown")->message, "A job that cannot be seen");
    hold("mine", ROLE_NONE, "/dev/nvidia0")->job = YES;
    expect("process");
}

TEST(unplugging_is_called_safe_only_if_every_process_was_seen)
{
    card->kind = KIND_EXTERNAL;
    hold("systemd-logind", ROLE_SEAT_MANAGER, "/dev/dri/card1");
    assert_int_equal(explain_gpu(&arena, &evidence, card).safe_to_unplug, YES);
    evidence.holders.hidden = true;
    assert_int_equal(explain_gpu(&arena, &evidence, card).safe_to_unplug, UNKNOWN);
    hold("Xorg", ROLE_DISPLAY_SERVER, "/dev/nvidia0");
    expect("unknown");
    assert_int_equal(result.safe_to_unplug, NO);
    assert_has(result.unplugging, "log out");
}

TEST(every_awake_gpu_has_a_reason_even_with_no_evidence)
{
    evidence = (struct sleep_evidence){0};
    for (enum gpu_kind kind = KIND_UNKNOWN; kind <= KIND_DISPLAY; kind++) {
        for (enum tristate allowed = UNKNOWN; allowed <= YES; allowed++) {
            struct gpu gpu = {"x", .kind = kind, .state = STATE_AWAKE, .sleep_allowed = allowed};
            assert_int_equal(explain_gpu(&arena, &evidence, &gpu).reasons.count, 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(idle_holders_are_suspects_and_the_desktop_is_only_explained),
        CASE(a_holder_of_uvm_counts_unless_nvml_shows_no_job),
        CASE(the_busiest_user_comes_first),
        CASE(where_any_holder_keeps_it_awake_the_compositor_is_not_to_be_quit),
        CASE(a_sound_stream_counts_and_a_mixer_does_not),
        CASE(a_sound_server_is_not_called_the_display_server),
        CASE(a_laptops_integrated_gpu_is_not_said_to_be_outside_a_laptop),
        CASE(a_poller_is_named_once_and_with_its_starter),
        CASE(a_poller_that_was_not_identified_is_not_blamed_on_anyone),
        CASE(an_opener_that_has_gone_is_mentioned_only_while_the_card_may_be_waiting_to_sleep),
        CASE(a_service_that_need_not_block_sleep_is_the_last_resort),
        CASE(the_waker_goes_before_a_service_and_is_certain_only_just_after_a_trace),
        CASE(a_compositor_that_woke_it_is_named_only_while_that_explains_the_wake),
        CASE(a_name_that_a_shell_would_interpret_is_in_no_command),
        CASE(a_waker_that_was_seen_idle_gives_way_to_any_other_cause),
        CASE(a_poller_is_certain_only_while_its_last_poll_holds_the_card),
        CASE(a_job_that_pauses_is_not_certain_on_a_card_that_can_sleep_with_its_memory),
        CASE(an_idle_rocm_process_and_a_reader_of_nvml_are_likely_reasons),
        CASE(wakes_with_nobody_to_blame_are_the_firmwares_unless_a_monitor_holds_it),
        CASE(a_card_that_cannot_sleep_outside_a_laptop_gets_its_jobs_and_one_line),
        CASE(a_display_that_is_off_counts_only_with_amdgpu_or_under_nvidias_x11),
        CASE(the_cure_for_a_mux_is_the_best_one_at_hand),
        CASE(a_mux_that_follows_demand_is_not_the_reason),
        CASE(only_turing_is_told_to_ask_for_fine_grained_mode),
        CASE(a_bridge_only_keeps_the_power_on_under_a_sleeping_card),
        CASE(a_hidden_job_is_admitted_without_a_name),
        CASE(unplugging_is_called_safe_only_if_every_process_was_seen),
        CASE(every_awake_gpu_has_a_reason_even_with_no_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
