/* When a probe is needed and allowed, and what its failure proves. */
#include "tests/daemon/core/story.h"

#define FOUND "'devices':[{'pci':'0000:01:00.0','multiprocessors':4}]"
#define NVIDIA_ID "0000:01:00.0"

static void know_the_card(void)
{
    scan("{" GEFORCE "}");
    probe("CUDA", FOUND);
}

STORY(a_sleeping_card_defers_the_drivers_that_could_touch_it)
{
    machine_has("'runtimes':[{'api':'cuda','name':'CUDA','fingerprint':'a'},"
                "{'api':'opencl','name':'intel','confinable':true},"
                "{'api':'opencl','name':'rusticl'}]");
    scan("{" INTEL ASLEEP "},{" GEFORCE ASLEEP "}");
    expect_state("'runtimes':[{'status':'deferred'},{'status':'pending'},{'status':'deferred'}]");
    expect_gpu(NVIDIA_ID, "'supports':{'cuda':null,'opencl':null},'stale':false");
    scan("{" INTEL ASLEEP "},{" GEFORCE "}");
    assert_true(need_of("CUDA").needed && !need_of("CUDA").would_wake);
    assert_true(need_of("CUDA").touches_sleeper);
}

STORY(a_driver_that_opens_every_gpu_is_confined_or_else_deferred)
{
    struct arena arena = {0};
    const char *gpus = "{" INTEL "},{" GEFORCE ASLEEP ",'nodes':['card1','renderD129']}";
    machine_has("'runtimes':[{'api':'opencl','name':'intel'}]");
    scan(gpus);
    expect_runtime("intel", "'status':'deferred','gpus':['0000:00:02.0']");
    expect_gpu(NVIDIA_ID, "'supports':{'opencl':false}");
    assert_int_equal(core_probe_closed_nodes(core, API_OPENCL, "intel", &arena).count, 0);

    machine_has("'runtimes':[{'api':'opencl','name':'intel','confinable':true}]");
    scan(gpus);
    assert_true(need_of("intel").needed && !need_of("intel").would_wake);
    struct texts closed = core_probe_closed_nodes(core, API_OPENCL, "intel", &arena);
    assert_true(closed.count == 2 && texts_contain(closed, "renderD129"));
    arena_free(&arena);
}

#define SLEEPER GEFORCE ",'sleep_allowed':true,'has_slept':true"

STORY(a_confirmation_waits_until_a_display_holds_the_card_up)
{
    scan("{" INTEL PANEL "},{" SLEEPER "}");
    assert_true(need_of("CUDA").needed);
    probe("CUDA", FOUND);
    restart();
    scan("{" INTEL PANEL "},{" SLEEPER "}");
    assert_false(need_of("CUDA").needed);
    expect_runtime("CUDA", "'status':'ok'");

    fact("{'report':'resume'}");
    scan("{" INTEL PANEL "},{" SLEEPER "}");
    assert_false(need_of("CUDA").needed);
    expect_gpu(NVIDIA_ID, "'cuda':{},'stale':true");
    scan("{" INTEL PANEL "},{" SLEEPER MONITOR "}");
    assert_true(need_of("CUDA").needed);
}

STORY(a_dock_that_takes_the_charger_and_the_monitor_away_starts_no_probe)
{
    machine_has("'power':{'source':'ac'}");
    scan("{" INTEL PANEL "},{" SLEEPER MONITOR "}");
    probe("CUDA", FOUND);
    machine_has("'power':{'source':'battery'}");
    scan("{" INTEL PANEL "},{" SLEEPER "}");
    assert_false(need_of("CUDA").needed);
    core_step(core, (struct probe_step){PROBES_REFRESHED, .apis = BIT(API_CUDA)});
    assert_true(need_of("CUDA").needed);
}

STORY(a_card_that_is_off_or_a_guests_defers_nothing)
{
    scan("{" GEFORCE ",'state':'off'},{" GEFORCE SECOND ASLEEP ",'guest':true}");
    assert_false(need_of("CUDA").would_wake);
}

STORY(a_wake_alone_calls_for_no_probe_even_after_a_restart)
{
    know_the_card();
    restart();
    scan("{" GEFORCE ASLEEP "}");
    expect_gpu(NVIDIA_ID, "'cuda':{'multiprocessors':4},'stale':false,"
                          "'probed_at':'1970-01-01T00:16:40.002Z'");
    scan("{" GEFORCE "}");
    assert_false(need_of("CUDA").needed);
    expect_runtime("CUDA", "'status':'ok'");
}

STORY(a_new_library_is_asked_at_the_next_wake_and_until_then_the_facts_are_stale)
{
    know_the_card();
    machine_has("'runtimes':[{'api':'cuda','name':'CUDA','fingerprint':'b'}]");
    scan("{" GEFORCE ASLEEP "}");
    expect_gpu(NVIDIA_ID, "'cuda':{},'stale':true");
    restart();
    scan("{" GEFORCE "}");
    assert_true(need_of("CUDA").needed);
}

STORY(power_and_resume_call_for_a_probe)
{
    know_the_card();
    machine_has("'power':{'source':'battery'}");
    scan("{" GEFORCE "}");
    assert_true(need_of("CUDA").needed);
    probe("CUDA", FOUND);
    assert_false(need_of("CUDA").needed);
    fact("{'report':'resume'}");
    scan("{" GEFORCE "}");
    assert_true(need_of("CUDA").needed);
}

STORY(cuda_without_a_library_is_absent_even_while_the_card_sleeps)
{
    machine_has("'runtimes':[{'api':'cuda','name':'CUDA'}]");
    scan("{" GEFORCE ASLEEP "}");
    expect_runtime("CUDA", "'status':'absent'");
    expect_gpu(NVIDIA_ID, "'supports':{'cuda':false}");
}

#define NVIDIA_VULKAN "'api':'vulkan','name':'nvidia_icd','manifest':'/m.json','fingerprint':'a'"

STORY(vulkan_without_its_loader_is_absent_even_while_the_card_sleeps)
{
    machine_has("'runtimes':[{" NVIDIA_VULKAN ",'lacks_loader':true}]");
    scan("{" GEFORCE ASLEEP "}");
    expect_runtime("nvidia_icd", "'status':'absent'");
    restart();
    scan("{" GEFORCE ASLEEP "}");
    expect_runtime("nvidia_icd", "'status':'absent'");
    machine_has("'runtimes':[{" NVIDIA_VULKAN "}]");
    scan("{" GEFORCE ASLEEP "}");
    expect_runtime("nvidia_icd", "'status':'deferred'");
}

STORY(an_answer_that_lacks_a_gpu_whose_driver_has_just_bound_is_doubted_once)
{
    scan("{" GEFORCE ",'driver':null}");
    probe("CUDA", "'devices':[]");
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[]");
    assert_true(need_of("CUDA").premature);
    probe("CUDA", "'devices':[]");
    assert_false(need_of("CUDA").premature);
}

STORY(a_crash_proves_nothing)
{
    know_the_card();
    probe("CUDA", "'status':'crashed','error':'signal 11'");
    expect_events(
        "{'type':'runtime','name':'CUDA','from':'ok','to':'crashed','cause':'signal 11'}");
    expect_gpu(NVIDIA_ID, "'cuda':{'multiprocessors':4},'stale':true");
    probe("CUDA", "'status':'timeout'");
    expect_events("");
    probe("CUDA", FOUND);
    expect_events("{'type':'runtime','from':'timeout','to':'ok'}");
    expect_gpu(NVIDIA_ID, "'stale':false");
}

STORY(a_gpu_that_we_are_denied_has_not_left_cuda)
{
    scan("{" GEFORCE "},{" GEFORCE SECOND "}");
    probe("CUDA", "'devices':[{'pci':'01:00.0'},{'pci':'02:00.0'}]");
    probe("CUDA", "'denied':true,'devices':[{'pci':'02:00.0'}]");
    expect_events("");
    expect_state("'gpus':[{'cuda':{},'stale':true},{'cuda':{},'stale':false}]");
    probe("CUDA", "'denied':true,'devices':[]");
    expect_events("{'type':'runtime','to':'denied'}");
}

STORY(a_device_that_answers_nothing_leaves_its_gpu_unknown)
{
    scan("{" GEFORCE "},{" GEFORCE SECOND "}");
    probe("CUDA", "'devices':[{'error':'999'},{'pci':'02:00.0'}]");
    expect_state("'gpus':[{'supports':{'cuda':null}},{'supports':{'cuda':true}}]");
}

STORY(an_answer_about_a_machine_that_has_since_changed_is_dropped)
{
    scan("{" GEFORCE "}");
    core_step(core, (struct probe_step){PROBE_STARTED, .api = API_CUDA, .name = "CUDA"});
    scan("");
    assert_false(core_probe_is_current(core, API_CUDA, "CUDA"));
    assert_true(need_of("CUDA").needed);
    core_step(core, (struct probe_step){PROBE_STARTED, .api = API_CUDA, .name = "CUDA"});
    assert_true(core_probe_is_current(core, API_CUDA, "CUDA"));
}

STORY(a_driver_that_comes_or_goes_is_news)
{
    machine_has("'runtimes':[]");
    scan("{" GEFORCE "}");
    machine_has("'runtimes':[{'api':'opencl','name':'new'}]");
    scan("{" GEFORCE "}");
    probe("new", FOUND);
    expect_events("{'from':{'opencl':false},'to':{'opencl':true},"
                  "'cause':'the driver new was installed'}");
    machine_has("'runtimes':[]");
    scan("{" GEFORCE "}");
    expect_events("{'from':{'opencl':true},'to':{'opencl':false},"
                  "'cause':'the driver new was removed'}");
}

int run_probing_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(a_sleeping_card_defers_the_drivers_that_could_touch_it),
        TELL(a_driver_that_opens_every_gpu_is_confined_or_else_deferred),
        TELL(a_confirmation_waits_until_a_display_holds_the_card_up),
        TELL(a_dock_that_takes_the_charger_and_the_monitor_away_starts_no_probe),
        TELL(a_card_that_is_off_or_a_guests_defers_nothing),
        TELL(a_wake_alone_calls_for_no_probe_even_after_a_restart),
        TELL(a_new_library_is_asked_at_the_next_wake_and_until_then_the_facts_are_stale),
        TELL(power_and_resume_call_for_a_probe),
        TELL(cuda_without_a_library_is_absent_even_while_the_card_sleeps),
        TELL(vulkan_without_its_loader_is_absent_even_while_the_card_sleeps),
        TELL(an_answer_that_lacks_a_gpu_whose_driver_has_just_bound_is_doubted_once),
        TELL(a_crash_proves_nothing),
        TELL(a_gpu_that_we_are_denied_has_not_left_cuda),
        TELL(a_device_that_answers_nothing_leaves_its_gpu_unknown),
        TELL(an_answer_about_a_machine_that_has_since_changed_is_dropped),
        TELL(a_driver_that_comes_or_goes_is_news),
    };
    return cmocka_run_group_tests_name("probing", tests, NULL, NULL);
}
