/* When a job makes an event, and what is kept while NVML may not be asked. */
#include "tests/daemon/core/story.h"

#include "daemon/core/sampling.h"

#define CARD "0000:01:00.0"
#define SAMPLE(members)                                                                            \
    "{'report':'sample','status':'ok','devices':[{'id':'" CARD "','answered':true," members "}]}"
#define IDLE SAMPLE("'processes':[]")
#define WORKING SAMPLE("'has_context':true,'processes':[{'pid':42,'name':'train','job':true}]")
#define DEFERRED "{'report':'sample','status':'deferred'}"
#define LOADED(percent) SAMPLE("'processes':[],'live':{'utilization_percent':" #percent "}")
#define NOTHING "{'report':'sample'}"

#define RADEON GEFORCE ",'vendor_id':'1002','driver':{'name':'amdgpu'}"
#define HIDDEN(opens) "{'report':'holders','processes':[],'hidden':true,'opens':[" opens "]}"
#define AN_OPEN "{'gpu':'" CARD "','file':'/dev/dri/renderD128','ago_ms':0}"
#define FIGURES(percent, bytes)                                                                    \
    "{'report':'sample','devices':[{'id':'" CARD "','live':{'utilization_percent':" #percent       \
    ",'memory_used_bytes':" #bytes ",'memory_total_bytes':16e9}}]}"

static const struct gpu *card(void)
{
    return state_gpu(core_state(core), CARD);
}

static void after(int64_t ms, const char *text, const char *events)
{
    pass_time(ms);
    fact(text);
    expect_events(events);
}

static void begin(const char *first_sample)
{
    scan("{" GEFORCE "}");
    after(0, first_sample, "");
}

STORY(a_job_under_a_second_makes_no_event)
{
    begin(IDLE);
    after(500, WORKING, "");
    expect_gpu(CARD, "'busy':true,'jobs':1");
    after(900, WORKING, "");
    after(200, "{'report':'sample'}", ""); /* time alone does not show that it has lasted */
    after(100, IDLE, "");
    after(5000, IDLE, "");
}

STORY(a_pause_under_a_second_makes_no_event)
{
    begin(IDLE);
    after(500, WORKING, "");
    after(1000, WORKING, "{'type':'busy','from':false,'to':true,'process':{'pid':42}}");
    after(500, IDLE, "");
    after(900, WORKING, "");
    after(500, IDLE, "");
    after(1000, IDLE, "{'type':'idle','from':true,'to':false}");
}

STORY(a_failure_is_not_the_end_of_a_job)
{
    begin(WORKING);
    after(500, "{'report':'sample','status':'timeout'}", "");
    after(5000, "{'report':'sample','status':'timeout'}", "");
    expect_gpu(CARD, "'busy':null,'health':null");
    after(500, WORKING, "");
    after(5000, WORKING, "");
}

STORY(a_cuda_program_that_nvml_was_not_asked_about_is_unknown)
{
    begin(IDLE);
    after(500, "{'report':'sample','status':'deferred'}", "");
    expect_gpu(CARD, "'busy':false,'health':'ok'");
    after(500,
          "{'report':'holders','processes':[{'gpu':'" CARD "','pid':42,"
          "'since':'2100-01-01T00:00:00.000Z','files':['/dev/nvidia0','/dev/nvidia-uvm']}]}",
          "");
    expect_gpu(CARD, "'busy':null");
}

STORY(a_new_driver_starts_without_the_old_ones_faults)
{
    begin(IDLE);
    after(500, SAMPLE("'faults':[{'code':'xid','health':'failed','message':'Xid 79'}]"),
          "{'type':'health','from':'ok','to':'failed','cause':'Xid 79'}");
    after(500, IDLE, "");
    scan("{" GEFORCE ",'driver':{'name':'nvidia','version':'2.0'}}");
    expect_events("{'type':'driver'},{'type':'health','from':'failed','to':null}");
}

STORY(a_sample_that_failed_expires_too)
{
    scan("{" GEFORCE ASLEEP "}");
    scan("{" GEFORCE "}");
    after(0, "{'report':'sample','status':'absent'}", "");
    after(0, DEFERRED, "");
    after(6000, NOTHING, "");
    assert_true(!core_due_ms(core) || core_due_ms(core) > story_now_ms());
}

STORY(a_hosts_pids_may_come_before_the_holders)
{
    begin("{'report':'sample','status':'ok','foreign_pids':true,'devices':[{'id':'" CARD "',"
          "'processes':[{'pid':1,'computes':true},{'pid':2,'draws':true}]}]}");
    expect_gpu(CARD, "'busy':true,'jobs':1");
}

STORY(a_program_that_could_draw_is_idle_only_while_it_is_sampled)
{
    begin(SAMPLE("'processes':[{'pid':42,'draws':true,'recent_percent':0}]"));
    after(4000, NOTHING, "");
    expect_gpu(CARD, "'busy':false");
    after(2000, NOTHING, "");
    expect_gpu(CARD, "'busy':null");
}

STORY(the_load_of_nvmls_own_start_does_not_earn_an_earlier_look)
{
    scan("{" GEFORCE ASLEEP "}");
    scan("{" GEFORCE "}");
    after(100000, LOADED(40), "");
    after(900, LOADED(0), "");
    assert_true(sampling_look_ms(core, card()) - story_now_ms() > 100000);
}

STORY(a_hidden_job_does_not_end_because_its_sample_is_old)
{
    scan("{" RADEON ASLEEP "}");
    scan("{" RADEON "}");
    after(0, HIDDEN(""), "");
    after(30000, FIGURES(0, 8e9), "");
    after(1000, NOTHING, "{'type':'busy'}");
    after(5000, NOTHING, "");
    after(2000, NOTHING, "");
    expect_gpu(CARD, "'busy':null");
    after(60000, FIGURES(0, 0), "");
    after(1000, NOTHING, "{'type':'idle'}");
}

STORY(a_job_does_not_end_because_the_first_holders_are_late)
{
    scan("{" RADEON "}");
    after(0, "{'report':'holders','processes':[{'gpu':'" CARD "','pid':42,'job':true}]}", "");
    after(1000, NOTHING, "{'type':'busy'}");
    restart();
    scan("{" RADEON "}");
    after(2000, NOTHING, "");
}

STORY(a_card_is_sampled_while_a_hidden_program_could_start)
{
    scan("{" RADEON "}");
    after(0, FIGURES(0, 0), "");
    after(60000, HIDDEN(AN_OPEN), "");
    after(0, FIGURES(0, 0), "");
    assert_in_range(sampling_due_ms(core, card()) - story_now_ms(), 1, 5000);
    after(0, "{'report':'holders','processes':[]}", "");
    assert_int_equal(sampling_due_ms(core, card()), 0);
}

STORY(a_hidden_job_on_an_integrated_gpu_is_followed_to_its_end)
{
    scan("{" RADEON ",'kind':'integrated'}");
    after(0, FIGURES(90, 0), "");
    assert_in_range(sampling_due_ms(core, card()) - story_now_ms(), 1, 1000);
}

STORY(a_sample_from_before_the_clock_was_set_back_is_old)
{
    scan("{" RADEON "}");
    after(0, FIGURES(0, 0), "");
    after(-600000, HIDDEN(AN_OPEN), "");
    expect_gpu(CARD, "'busy':null");
    assert_in_range(sampling_due_ms(core, card()), 1, story_now_ms());
}

STORY(the_holders_decide_while_nvml_would_wake_another_card)
{
    scan("{" GEFORCE "},{" GEFORCE SECOND ASLEEP "}");
    after(0, DEFERRED, "");
    after(0, HIDDEN(""), "");
    expect_gpu(CARD, "'busy':null");
    after(0, "{'report':'holders','processes':[]}", "");
    expect_gpu(CARD, "'busy':false");
    after(0, "{'report':'holders','processes':[{'gpu':'" CARD "','pid':42}]}", "");
    expect_gpu(CARD, "'busy':null");
}

int run_jobs_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(a_job_under_a_second_makes_no_event),
        TELL(a_pause_under_a_second_makes_no_event),
        TELL(a_failure_is_not_the_end_of_a_job),
        TELL(a_cuda_program_that_nvml_was_not_asked_about_is_unknown),
        TELL(a_new_driver_starts_without_the_old_ones_faults),
        TELL(a_sample_that_failed_expires_too),
        TELL(a_hosts_pids_may_come_before_the_holders),
        TELL(a_program_that_could_draw_is_idle_only_while_it_is_sampled),
        TELL(the_load_of_nvmls_own_start_does_not_earn_an_earlier_look),
        TELL(a_hidden_job_does_not_end_because_its_sample_is_old),
        TELL(a_job_does_not_end_because_the_first_holders_are_late),
        TELL(a_card_is_sampled_while_a_hidden_program_could_start),
        TELL(a_hidden_job_on_an_integrated_gpu_is_followed_to_its_end),
        TELL(a_sample_from_before_the_clock_was_set_back_is_old),
        TELL(the_holders_decide_while_nvml_would_wake_another_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
