/* What is a job, when a GPU is idle or may be sampled, and who is charged for its time awake. */
#include "daemon/core/sampling.h"
#include "tests/daemon/core/story.h"

#define CARD "0000:01:00.0"
#define SLEEPER GEFORCE ",'sleep_allowed':true,'has_slept':true"
#define LAPTOP(card) "{" INTEL PANEL "},{" card "}"
#define NVML(load, used, processes)                                                                \
    "{'report':'sample','status':'ok','devices':[{'id':'" CARD "','answered':true,"                \
    "'live':{'utilization_percent':" load ",'memory_used_bytes':" used                             \
    ",'memory_total_bytes':8e10},'processes':[" processes "]}]}"
#define DEFERRED "{'report':'sample','status':'deferred'}"
#define TIME "{'report':'sample'}"
#define HOLDERS(processes, opens)                                                                  \
    "{'report':'holders','processes':[" processes "],'opens':[" opens "]}"
#define PROGRAM(pid, name, members)                                                                \
    "{'gpu':'" CARD "','pid':" pid ",'name':'" name "','file':'/dev/nvidia0',"                     \
    "'files':['/dev/nvidia0']" members "}"
#define CHAT PROGRAM("5", "chat", "")
#define WORKS ",'recent_percent':50"

/* Telling takes a millisecond. */
static void after(int64_t ms, const char *text)
{
    pass_time(ms - 1);
    fact(text);
}

static void scan_after(int64_t ms, const char *gpus)
{
    pass_time(ms - 1);
    scan(gpus);
}

static bool may_sample(struct sampling sampling)
{
    sampling.now_ms = story_now_ms();
    return sampling_allows_nvml(core, sampling);
}

STORY(a_process_that_only_computes_is_a_job_whatever_its_name)
{
    scan("{" GEFORCE "}");
    fact(NVML("0", "1e8", "{'pid':7,'name':'marco','role':'display-server','computes':true}"));
    expect_gpu(CARD, "'busy':true");
    fact(NVML("0", "1e8", "{'pid':7,'name':'nvidia-cuda-mps','role':'service','computes':true}"));
    expect_gpu(CARD, "'busy':false");
}

STORY(a_process_on_both_lists_is_a_job_only_while_it_works)
{
    scan("{" GEFORCE MONITOR "}");
    fact(NVML("3", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':3}"));
    expect_gpu(CARD, "'busy':false");
    fact(NVML("80", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':80}"));
    expect_gpu(CARD, "'busy':true");
    fact(NVML("80", "2e7", "{'pid':7,'computes':true,'draws':true}"));
    expect_gpu(CARD, "'busy':null");
}

STORY(making_a_vulkan_device_is_no_job)
{
    scan("{" GEFORCE "}");
    fact(HOLDERS(PROGRAM("7", "viewer", ",'since':'1970-01-01T00:16:40.000Z'"), ""));
    after(1000, NVML("0", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':false");
    after(7000, NVML("2", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':true");
}

STORY(making_a_vulkan_device_is_no_job_for_a_process_that_only_nvml_sees)
{
    scan("{" GEFORCE "}");
    fact(HOLDERS("", ""));
    after(1000, NVML("0", "2e7", ""));
    after(9000, NVML("0", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':false");
    after(4000, NVML("0", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':false");
    after(4000, NVML("2", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':true");
}

STORY(a_process_in_the_first_sample_is_not_taken_to_be_starting)
{
    scan("{" GEFORCE "}");
    fact(HOLDERS("", ""));
    after(1000, NVML("2", "2e7", "{'pid':7,'computes':true,'draws':true,'recent_percent':2}"));
    expect_gpu(CARD, "'busy':true");
}

STORY(much_memory_is_a_job_unless_the_card_lights_a_display)
{
    scan("{" GEFORCE "}");
    fact(NVML("0", "7e9", ""));
    expect_gpu(CARD, "'busy':false");
    fact(NVML("0", "46e9", ""));
    expect_gpu(CARD, "'busy':true,'jobs':1");
    fact(NVML("0", "9e9", "{'pid':7,'draws':true,'recent_percent':0,'memory_bytes':9e9}"));
    expect_gpu(CARD, "'busy':true,'jobs':1");
    scan("{" GEFORCE MONITOR "}");
    expect_gpu(CARD, "'busy':false");
}

STORY(load_that_nobody_owns_is_unknown_and_then_a_job)
{
    scan("{" GEFORCE "}");
    after(1000, NVML("99", "0", ""));
    expect_gpu(CARD, "'busy':null");
    after(1000, NVML("0", "0", ""));
    expect_gpu(CARD, "'busy':false");
    after(1000, NVML("99", "0", ""));
    after(4000, NVML("99", "0", ""));
    expect_gpu(CARD, "'busy':null");
    after(1000, NVML("99", "0", ""));
    expect_gpu(CARD, "'busy':true,'jobs':1");
}

STORY(an_old_sample_does_not_make_a_card_idle)
{
    scan(LAPTOP(SLEEPER));
    fact(NVML("0", "0", ""));
    fact(DEFERRED);
    expect_gpu(CARD, "'busy':false");
    after(100, HOLDERS("", "{'gpu':'" CARD "','file':'/dev/nvidia0','pid':0}"));
    expect_gpu(CARD, "'busy':null");

    after(100, NVML("0", "0", ""));
    fact(DEFERRED);
    assert_int_equal(core_due_ms(core), story_now_ms() + 4999);
    after(5000, TIME);
    expect_gpu(CARD, "'busy':null");

    fact(NVML("0", "0", ""));
    scan(LAPTOP(SLEEPER ASLEEP));
    expect_gpu(CARD, "'busy':false");
    scan(LAPTOP(SLEEPER));
    expect_gpu(CARD, "'busy':null");
}

STORY(a_dark_radeon_is_idle_only_by_its_own_figures_while_processes_are_hidden)
{
    scan("{" GEFORCE ",'vendor_id':'1002','driver':{'name':'amdgpu'}}");
    fact("{'report':'holders','processes':[],'hidden':true}");
    expect_gpu(CARD, "'busy':null");
    assert_true(sampling_due_ms(core, core_state(core)->gpus.items));
    fact("{'report':'sample','devices':[{'id':'" CARD "','live':{'utilization_percent':0}}]}");
    expect_gpu(CARD, "'busy':false");
    assert_true(sampling_due_ms(core, core_state(core)->gpus.items) > story_now_ms() + 1000);
}

STORY(nvidias_driver_decides_whether_its_card_may_sleep)
{
    scan(LAPTOP(GEFORCE ",'sleep_allowed':true"));
    expect_gpu(CARD, "'may_sleep':true");
    fact("{'report':'sample','sleep_facts':{'gpus':[{'gpu':'" CARD
         "','nvidia_sleep':'disabled'}]}}");
    expect_gpu(CARD, "'may_sleep':false");
    assert_true(may_sample((struct sampling){0}));
}

STORY(a_desktops_card_that_never_slept_will_not)
{
    scan("{" INTEL MONITOR "},{" GEFORCE ",'sleep_allowed':true}");
    expect_state("'machine':'desktop'");
    expect_gpu(CARD, "'may_sleep':false");
}

STORY(a_card_that_may_sleep_is_looked_into_ever_more_seldom)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    assert_false(may_sample((struct sampling){.must_know = true}));
    scan(LAPTOP(SLEEPER));
    assert_true(may_sample((struct sampling){.must_know = true}));
    int64_t last_ms = story_now_ms();
    for (int64_t interval_ms = 30000; interval_ms <= 120000; interval_ms *= 2) {
        pass_time(interval_ms * 9 / 10);
        assert_false(may_sample((struct sampling){0}));
        pass_time(sampling_look_ms(core, &core_state(core)->gpus.items[1]) - story_now_ms());
        assert_in_range(story_now_ms() - last_ms, interval_ms, interval_ms + 10);
        last_ms = story_now_ms();
        assert_true(may_sample((struct sampling){0}));
        /* Its memory makes it a job, but is no ground for more samples. */
        fact(NVML("0", "9e9", "{'pid':7,'draws':true,'recent_percent':0,'memory_bytes':9e9}"));
        assert_false(may_sample((struct sampling){.must_know = true}));
    }
    fact(NVML("90", "9e9", "{'pid':7,'draws':true,'recent_percent':90}"));
    assert_true(may_sample((struct sampling){0}));
}

STORY(a_monitors_time_does_not_go_to_an_idle_program)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact(HOLDERS(CHAT, ""));
    scan(LAPTOP(SLEEPER MONITOR));
    scan_after(3600000, LAPTOP(SLEEPER));
    scan_after(5000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'name':'DP-1','code':'display','ms':3605000}]}");
}

STORY(a_wake_that_was_not_watched_is_not_said_to_be_over)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact("{'report':'resume','cause':'the daemon was not running'}");
    scan(LAPTOP(SLEEPER));
    scan_after(5000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'code':'unknown'}]}");
}

STORY(a_poller_pays_for_the_idle_delay)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact(HOLDERS(CHAT, ""));
    after(5000, HOLDERS(CHAT, PROGRAM("9", "nvidia-smi", ",'role':'monitor'")));
    scan(LAPTOP(SLEEPER));
    scan_after(10000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'name':'nvidia-smi','ms':10000}]}");
}

STORY(an_open_that_is_told_after_the_wake_still_explains_it)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact(HOLDERS("", ""));
    scan_after(5000, LAPTOP(SLEEPER));
    after(800, HOLDERS(CHAT, PROGRAM("5", "chat", ",'ago_ms':1500")));
    scan_after(5000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'name':'chat','code':'process','ms':5800}]}");
}

STORY(a_poller_whose_runs_are_often_missed_is_still_one_poller)
{
    const char *unseen = HOLDERS("", "{'gpu':'" CARD "','file':'/dev/nvidia0','pid':0}");
    scan(LAPTOP(SLEEPER));
    after(2000, unseen);
    after(2000, HOLDERS("", PROGRAM("8", "nvidia-smi", ",'role':'monitor'")));
    after(2000, unseen);
    after(2000, HOLDERS("", PROGRAM("9", "nvidia-smi", ",'role':'monitor'")));
    after(2000, unseen);
    struct arena arena = {0};
    struct openers openers = core_who(core, &arena, story_now_ms())->openers;
    assert_int_equal(openers.count, 1);
    assert_true(openers.items->count == 5 && openers.items->guessed);
    arena_free(&arena);
}

STORY(only_a_traced_wake_has_a_certain_cause)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact(HOLDERS(CHAT, CHAT));
    scan(LAPTOP(SLEEPER));
    expect_events("{'type':'wake','process':{'name':'chat'},'certain':false}");
    scan_after(9000, LAPTOP(SLEEPER ASLEEP));
    after(9000, HOLDERS(CHAT, PROGRAM("5", "chat", ",'traced':true")));
    scan(LAPTOP(SLEEPER));
    expect_events("{'type':'wake','process':{'name':'chat'},'certain':true}");
    scan_after(9000, LAPTOP(SLEEPER ASLEEP));
    after(9000, HOLDERS(CHAT, "{'gpu':'" CARD "','pid':0,'traced':true}"));
    scan(LAPTOP(SLEEPER));
    expect_events("{'type':'wake','certain':true}");
    scan_after(9000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'name':'firmware','ms':9000}]}");
}

STORY(a_program_that_starts_late_in_a_long_wake_is_sampled_after_half_a_minute)
{
    scan(LAPTOP(SLEEPER));
    after(600000, NVML("0", "0", ""));
    fact(DEFERRED);
    after(1000, HOLDERS(PROGRAM("7", "game", ",'since':'1970-01-01T00:26:45.000Z'"), ""));
    assert_int_equal(sampling_look_ms(core, &core_state(core)->gpus.items[1]), 1605000 + 30000);
}

STORY(programs_that_work_at_once_share_the_time)
{
    scan(LAPTOP(SLEEPER ASLEEP));
    fact(HOLDERS(PROGRAM("7", "game", WORKS), PROGRAM("7", "game", "")));
    scan(LAPTOP(SLEEPER));
    after(4000, HOLDERS(PROGRAM("7", "game", WORKS) "," PROGRAM("8", "render", WORKS), ""));
    after(6000, HOLDERS(PROGRAM("8", "render", WORKS), ""));
    after(1000, HOLDERS("", ""));
    scan_after(5000, LAPTOP(SLEEPER ASLEEP));
    expect_events("{'type':'sleep','charges':[{'name':'game','ms':4000},{'name':'game','ms':3000},"
                  "{'name':'render','ms':3000},{'name':'render','ms':6000}]}");
}

STORY(a_long_time_awake_keeps_its_totals_in_few_charges)
{
    scan(LAPTOP(SLEEPER));
    for (int turn = 0; turn < 200; turn++) {
        after(1000, HOLDERS(PROGRAM("7", "game", WORKS), ""));
        after(3000, HOLDERS(PROGRAM("8", "render", WORKS), ""));
    }
    struct arena arena = {0};
    struct charges charges = core_who(core, &arena, story_now_ms())->awake.items[1].charges;
    int64_t game_ms = 0;
    array_each (charge, charges)
        game_ms += *charge->name == 'g' ? charge->ms : 0;
    assert_in_range(charges.count, 2, 48);
    assert_int_equal(game_ms, 1000 + 200 * 3000); /* with the moment before it was seen */
    arena_free(&arena);
}

int run_account_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(a_process_that_only_computes_is_a_job_whatever_its_name),
        TELL(a_process_on_both_lists_is_a_job_only_while_it_works),
        TELL(making_a_vulkan_device_is_no_job),
        TELL(making_a_vulkan_device_is_no_job_for_a_process_that_only_nvml_sees),
        TELL(a_process_in_the_first_sample_is_not_taken_to_be_starting),
        TELL(much_memory_is_a_job_unless_the_card_lights_a_display),
        TELL(load_that_nobody_owns_is_unknown_and_then_a_job),
        TELL(an_old_sample_does_not_make_a_card_idle),
        TELL(a_dark_radeon_is_idle_only_by_its_own_figures_while_processes_are_hidden),
        TELL(nvidias_driver_decides_whether_its_card_may_sleep),
        TELL(a_desktops_card_that_never_slept_will_not),
        TELL(a_card_that_may_sleep_is_looked_into_ever_more_seldom),
        TELL(a_monitors_time_does_not_go_to_an_idle_program),
        TELL(a_wake_that_was_not_watched_is_not_said_to_be_over),
        TELL(a_poller_pays_for_the_idle_delay),
        TELL(an_open_that_is_told_after_the_wake_still_explains_it),
        TELL(a_poller_whose_runs_are_often_missed_is_still_one_poller),
        TELL(only_a_traced_wake_has_a_certain_cause),
        TELL(a_program_that_starts_late_in_a_long_wake_is_sampled_after_half_a_minute),
        TELL(programs_that_work_at_once_share_the_time),
        TELL(a_long_time_awake_keeps_its_totals_in_few_charges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
