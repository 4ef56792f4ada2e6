/* Who gets the blame. */
#include "tests/daemon/core/story.h"

#include <stdio.h>

#define ON_INTEL "{" INTEL PANEL "},{" GEFORCE "}"
#define ON_GEFORCE "{" INTEL "},{" GEFORCE PANEL "}"
#define COMPOSITOR "{'gpu':'0000:01:00.0','pid':7,'name':'kwin'}"
#define BLENDER "{'gpu':'0000:01:00.0','pid':42,'name':'blender','uid':1000}"

STORY(a_switch_is_put_down_to_the_profile_that_changed_just_before)
{
    machine_has("'power':{'profile':'low-power'}");
    scan(ON_INTEL);
    machine_has("'power':{'profile':'performance'}");
    scan(ON_INTEL);
    pass_time(900);
    scan(ON_GEFORCE);
    expect_events("{'type':'display'},{'type':'display'},"
                  "{'type':'switch','from':'0000:00:02.0','to':'0000:01:00.0',"
                  "'cause':'power profile changed to performance'},"
                  "{'type':'mode','cause':'power profile changed to performance'}");
    scan(ON_INTEL);
    expect_events("{},{},{'type':'switch','cause':null},{}");
}

STORY(what_happened_long_ago_explains_nothing)
{
    scan(ON_INTEL);
    machine_has("'power':{'source':'battery'}");
    scan(ON_INTEL);
    pass_time(60000);
    scan(ON_GEFORCE);
    expect_events("{},{},{'type':'switch','cause':null},{}");
}

STORY(what_happened_in_the_same_scan_goes_first)
{
    scan("{" INTEL DARK_PANEL "},{" GEFORCE "}");
    machine_has("'power':{'profile':'performance'}");
    scan("{" INTEL DARK_PANEL "},{" GEFORCE "}");
    scan("{" INTEL DARK_PANEL "},{" GEFORCE MONITOR "}");
    expect_events("{},{'type':'switch','cause':'display DP-1 was connected'},{}");
}

STORY(a_wake_blames_the_newcomer_and_not_the_compositor)
{
    machine_has("'holders':{'processes':[" COMPOSITOR "]}");
    scan("{" GEFORCE ASLEEP "}");
    machine_has("'holders':{'processes':[" COMPOSITOR "," BLENDER "]}");
    scan("{" GEFORCE "}");
    expect_events("{'type':'wake','cause':'blender (pid 42) opened it','process':{'uid':1000}}");
    machine_has("'holders':{'processes':[" COMPOSITOR "]}");
    scan("{" GEFORCE ASLEEP "}");
    expect_events("{'type':'sleep','cause':'blender (pid 42) let go of it'}");
    machine_has("'holders':{'processes':[" COMPOSITOR "]}");
    scan("{" GEFORCE "}");
    expect_events("{'type':'wake','cause':null}");
}

STORY(nobody_is_blamed_without_knowing_who_held_it_before)
{
    scan("{" GEFORCE ASLEEP "}");
    machine_has("'holders':{'processes':[" COMPOSITOR "]}");
    scan("{" GEFORCE "}");
    expect_events("{'type':'wake','cause':null}");
}

#define HOLDING(processes, opens)                                                                  \
    "{'report':'holders','processes':[" processes "],'opens':[" opens "]}"
#define FILES "{'gpu':'0000:01:00.0','pid':50,'name':'nautilus'}"

STORY(an_open_that_left_it_asleep_does_not_explain_a_later_wake)
{
    scan("{" GEFORCE ASLEEP "}");
    fact(HOLDING(BLENDER, BLENDER));
    pass_time(4000);
    machine_has("'previous_ago_ms':1000");
    scan("{" GEFORCE "}");
    expect_events("{'type':'wake','cause':null}");
}

STORY(each_holder_is_charged_only_its_own_time)
{
    scan("{" GEFORCE ASLEEP "}");
    fact(HOLDING(FILES, FILES));
    scan("{" GEFORCE "}");
    expect_events("{'type':'wake','cause':'nautilus (pid 50) opened it'}");
    pass_time(999); /* and each report takes a millisecond */
    fact(HOLDING(BLENDER, BLENDER));
    pass_time(21599999);
    fact(HOLDING("", ""));
    pass_time(5000);
    scan("{" GEFORCE ASLEEP "}");
    expect_events("{'type':'sleep','cause':'blender (pid 42) let go of it','held_by':["
                  "{'name':'blender','pid':42,'ms':21600000},{'name':'nautilus','ms':1000}]}");
}

STORY(a_pollers_many_runs_add_up_and_hide_no_other_holder)
{
    scan("{" GEFORCE "}");
    fact(HOLDING(FILES, ""));
    for (int pid = 100; pid < 200; pid++) {
        char text[128];
        snprintf(text, sizeof text, HOLDING("{'gpu':'0000:01:00.0','pid':%d,'name':'smi'}", ""),
                 pid);
        fact(text);
        pass_time(9);
    }
    scan("{" GEFORCE ASLEEP "}");
    expect_events("{'held_by':[{'name':'smi','ms':1000},{'name':'nautilus','ms':1}]}");
}

STORY(an_idle_holder_is_charged_only_if_the_gpu_sleeps_when_it_lets_go)
{
    scan("{" GEFORCE ASLEEP "}");
    fact(HOLDING(BLENDER "," FILES, ""));
    scan("{" GEFORCE "}");
    pass_time(59999);
    fact(HOLDING(FILES, ""));
    pass_time(5000);
    scan("{" GEFORCE ASLEEP "}");
    expect_events("{'type':'sleep','held_by':[{'name':'blender','ms':60000}]}");
}

STORY(a_lid_that_closes_or_opens_explains_the_switch)
{
    scan("{" INTEL PANEL "},{" GEFORCE "}");
    scan("{" INTEL PANEL "},{" GEFORCE MONITOR "}");
    scan("{" INTEL DARK_PANEL "},{" GEFORCE MONITOR ",'demand':'a monitor'}");
    expect_events("{'type':'switch','cause':'the built-in display eDP-1 was turned off'},{}");
    scan("{" INTEL PANEL "},{" GEFORCE MONITOR "}");
    expect_events("{'type':'switch','cause':'the built-in display eDP-1 was turned on'},{}");
}

STORY(a_process_causes_a_switch_only_where_the_system_switches_for_it)
{
    machine_has("'holders':{'processes':[]}");
    scan("{" INTEL ",'mux':true" PANEL "},{" GEFORCE MONITOR "}");
    machine_has("'holders':{'processes':[" BLENDER "]}");
    scan("{" INTEL PANEL "},{" GEFORCE MONITOR ",'mux':true}");
    expect_events("{'type':'switch','cause':'the graphics mux was switched'},{}");

    machine_has("'holders':{'processes':[]}");
    scan("{" INTEL ",'mux':true" PANEL "},{" GEFORCE MONITOR ",'switches_on_use':true}");
    machine_has("'holders':{'processes':[" BLENDER "]}");
    scan("{" INTEL PANEL "},{" GEFORCE MONITOR ",'mux':true}");
    expect_events("{'type':'switch','cause':'blender (pid 42) opened it'},{}");
}

STORY(one_gpus_driver_does_not_explain_anothers_wake)
{
    scan("{" INTEL PANEL "},{" GEFORCE ASLEEP "}");
    scan("{" INTEL PANEL ",'driver':{'name':'xe'}},{" GEFORCE "}");
    expect_events("{'type':'driver','cause':'driver changed from i915 to xe'},"
                  "{'type':'wake','cause':null}");
}

STORY(an_update_while_the_daemon_was_down_explains_the_new_numbers)
{
    scan("{" GEFORCE "}");
    probe("cl", "'devices':[{'pci':'0000:01:00.0','platform':'Apple','compute_units':16}]");
    restart();
    scan("{" GEFORCE ",'driver':{'name':'nvidia','version':'1.1'}}");
    expect_events("{'type':'driver','cause':'driver updated from 1.0 to 1.1'}");
    pass_time(20000);
    probe("cl", "'devices':[{'pci':'0000:01:00.0','platform':'Apple','compute_units':2}]");
    expect_events("{'type':'capability','platform':'Apple','from':{'opencl.compute_units':16},"
                  "'to':{'opencl.compute_units':2},'cause':'driver updated from 1.0 to 1.1'}");
}

STORY(a_resume_explains_only_the_scan_after_it)
{
    scan(ON_INTEL);
    fact("{'report':'resume','cause':'the machine slept'}");
    scan("{" INTEL PANEL "},{" GEFORCE ASLEEP "}");
    expect_events("{'type':'sleep','cause':'changed while the machine slept'}");
    scan(ON_INTEL);
    expect_events("{'type':'wake','cause':null}");
}

int run_cause_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(a_switch_is_put_down_to_the_profile_that_changed_just_before),
        TELL(what_happened_long_ago_explains_nothing),
        TELL(what_happened_in_the_same_scan_goes_first),
        TELL(a_wake_blames_the_newcomer_and_not_the_compositor),
        TELL(nobody_is_blamed_without_knowing_who_held_it_before),
        TELL(an_open_that_left_it_asleep_does_not_explain_a_later_wake),
        TELL(each_holder_is_charged_only_its_own_time),
        TELL(a_pollers_many_runs_add_up_and_hide_no_other_holder),
        TELL(an_idle_holder_is_charged_only_if_the_gpu_sleeps_when_it_lets_go),
        TELL(a_lid_that_closes_or_opens_explains_the_switch),
        TELL(a_process_causes_a_switch_only_where_the_system_switches_for_it),
        TELL(one_gpus_driver_does_not_explain_anothers_wake),
        TELL(an_update_while_the_daemon_was_down_explains_the_new_numbers),
        TELL(a_resume_explains_only_the_scan_after_it),
    };
    return cmocka_run_group_tests_name("causes", tests, NULL, NULL);
}
