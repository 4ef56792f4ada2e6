/* When a job makes an event, and what is kept while NVML may not be asked. */
#include "tests/daemon/core/story.h"

#define CARD "0000:01:00.0"
#define SAMPLE(members)                                                                            \
    "{'report':'sample','status':'ok','devices':[{'id':'" CARD "','answered':true," members "}]}"
#define IDLE SAMPLE("'processes':[]")
#define WORKING SAMPLE("'has_context':true,'processes':[{'pid':42,'name':'train','job':true}]")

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

int run_jobs_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(a_job_under_a_second_makes_no_event),
        TELL(a_pause_under_a_second_makes_no_event),
        TELL(a_failure_is_not_the_end_of_a_job),
        TELL(a_cuda_program_that_nvml_was_not_asked_about_is_unknown),
        TELL(a_new_driver_starts_without_the_old_ones_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
