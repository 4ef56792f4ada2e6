/* Which GPU is active, what the mode is, and which events tell of a change. */
#include "tests/daemon/core/story.h"

#define BMC "'id':'0000:00:01.0','kind':'bmc','state':'awake','boot':true,'driver':{'name':'ast'}"

STORY(no_gpu)
{
    scan("");
    expect_state("'active':null,'reason':null,'mode':'none','gpus':[]");
    expect_events("");
}

STORY(each_test_outranks_the_next)
{
    static const char *const second_gpu_wins[] = {
        "{" GEFORCE PANEL ",'boot':true},{" GEFORCE SECOND ",'mux':true}",
        "{" GEFORCE MONITOR ",'boot':true},{" GEFORCE SECOND PANEL "}",
        "{" GEFORCE DARK_PANEL ",'boot':true},{" GEFORCE SECOND MONITOR "}",
        "{" GEFORCE DARK_MONITOR ",'boot':true},{" GEFORCE SECOND DARK_PANEL "}",
        "{" GEFORCE ",'boot':true},{" GEFORCE SECOND DARK_MONITOR "}",
        "{" GEFORCE "},{" GEFORCE SECOND ",'boot':true,'displays':null,'driver':null}",
        "{" GEFORCE ",'boot':true,'driver':null},{" GEFORCE SECOND "}",
        "{" GEFORCE MONITOR "},{" GEFORCE SECOND MONITOR ",'boot':true}",
    };
    for (size_t i = 0; i < COUNT(second_gpu_wins); i++) {
        scan("");
        scan(second_gpu_wins[i]);
        expect_state("'active':'0000:02:00.0'");
    }
}

STORY(among_equals_the_first_id_wins_whatever_the_width_of_its_domain)
{
    scan("{" GEFORCE ",'id':'10000:01:00.0'},{" GEFORCE ",'id':'2000:01:00.0'}");
    expect_state("'active':'2000:01:00.0','mode':'headless',"
                 "'gpus':[{'active':true},{'id':'10000:01:00.0','active':false}]");
}

STORY(a_screen_that_blanks_is_no_switch)
{
    scan("{" INTEL DARK_PANEL "},{" GEFORCE MONITOR "}");
    expect_state("'active':'0000:01:00.0','reason':'drives the external display DP-1'");
    scan("{" INTEL DARK_PANEL "},{" GEFORCE DARK_MONITOR "}");
    expect_events("");
    restart();
    scan("{" INTEL DARK_PANEL "},{" GEFORCE DARK_MONITOR "}");
    expect_events("");
    expect_state("'active':'0000:01:00.0','reason':'was active, and still has the display DP-1'");
    scan("{" INTEL DARK_PANEL "}");
    scan("{" INTEL DARK_PANEL "}");
    expect_state("'reason':'is connected to the built-in display eDP-1'");
}

STORY(some_take_part_only_if_there_is_no_other)
{
    scan("{" BMC MONITOR "},{" GEFORCE ",'driver':null}");
    expect_state("'active':'0000:01:00.0','mode':'headless'");
    scan("{" BMC MONITOR "},{" GEFORCE ",'guest':true}");
    expect_state("'active':'0000:00:01.0','mode':'integrated'");
    scan("{" GEFORCE ",'state':'off','mux':true},{" GEFORCE SECOND "}");
    expect_state("'active':'0000:02:00.0'");
}

STORY(the_mode_does_not_change_when_a_gpu_naps)
{
    scan("{" INTEL PANEL "},{" GEFORCE "}");
    expect_state("'mode':'hybrid','reason':'drives the built-in display eDP-1'");
    scan("{" INTEL PANEL "},{" GEFORCE ASLEEP "}");
    expect_events("{'type':'sleep','from':'awake','to':'asleep','mode':'hybrid'}");
    scan("{" INTEL PANEL "},{" GEFORCE ",'state':'off'}");
    expect_events("{'type':'mode','gpu':null,'from':'hybrid','to':'integrated'},"
                  "{'type':'sleep','from':'asleep','to':'off'}");
}

STORY(the_mode_follows_the_active_kind)
{
    scan("{" GEFORCE MONITOR ",'kind':'external'}");
    expect_state("'mode':'discrete'");
    scan("{" GEFORCE ",'kind':'virtual','displays':null}");
    expect_state("'mode':'virtual'");
}

STORY(a_card_swapped_in_its_slot_is_another_gpu)
{
    scan("{" GEFORCE MONITOR "}");
    probe("CUDA", "'devices':[{'pci':'0000:01:00.0','name':'Old'}]");
    scan("{" GEFORCE MONITOR ",'device_id':'2684'}");
    expect_events("{'type':'removed','name':'Old','from':'0000:01:00.0','to':null},"
                  "{'type':'added','name':'GeForce','from':null,'to':'0000:01:00.0'}");
    expect_gpu("0000:01:00.0", "'cuda':null,'supports':{'cuda':null}");
}

STORY(a_wake_between_two_scans_is_not_missed)
{
    scan("{" GEFORCE ASLEEP ",'awake_ms':100}");
    scan("{" GEFORCE ASLEEP ",'awake_ms':400}");
    expect_events("{'type':'wake','from':'asleep','to':'awake'},{'type':'sleep'}");
    fact("{'report':'resume'}");
    scan("{" GEFORCE ASLEEP ",'awake_ms':900}");
    expect_events("");
}

STORY(what_has_the_wrong_type_is_unknown)
{
    machine_has("'power':{'source':'steam','profile':7}");
    scan("{'id':'x','kind':'huge','driver':3,'memory_bytes':-1,'displays':{}},{'id':'x'},{},7");
    expect_state(
        "'power':{'source':null,'profile':null},"
        "'gpus':[{'name':'x','kind':null,'driver':null,'memory_bytes':null,'displays':null}]");
}

int run_active_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(no_gpu),
        TELL(each_test_outranks_the_next),
        TELL(among_equals_the_first_id_wins_whatever_the_width_of_its_domain),
        TELL(a_screen_that_blanks_is_no_switch),
        TELL(some_take_part_only_if_there_is_no_other),
        TELL(the_mode_does_not_change_when_a_gpu_naps),
        TELL(the_mode_follows_the_active_kind),
        TELL(a_card_swapped_in_its_slot_is_another_gpu),
        TELL(a_wake_between_two_scans_is_not_missed),
        TELL(what_has_the_wrong_type_is_unknown),
    };
    return cmocka_run_group_tests_name("active", tests, NULL, NULL);
}
