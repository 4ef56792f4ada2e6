#include "protocol/fact.h"

static const char *const type_names[] = {NULL,      "scan", "probe",  "resume", "measured",
                                         "holders", "late", "sample", "cordon"};
static const struct schema fact_type_schema = {KEYWORD_SCHEMA(type_names)};

static const struct field resume_fields[] = {
    {TIME_FIELD(resume, from)},
    {TIME_FIELD(resume, to)},
    {FIELD(resume, cause)},
    {FIELD(resume, clock_step_ms), .presence = OPTIONAL},
    {FIELD(resume, kept_running), .presence = OPTIONAL},
};
static const struct schema resume_schema = {STRUCT_SCHEMA(resume, resume_fields)};

static const struct field fact_fields[] = {
    {FIELD_AS("report", fact, type, fact_type_schema, SHAPE_VALUE)},
    {MERGED_FIELD(fact, scan, scan), .only = BIT(FACT_SCAN)},
    {MERGED_FIELD(fact, probe, probe_answer), .only = BIT(FACT_PROBE)},
    {MERGED_FIELD(fact, resume, resume), .only = BIT(FACT_RESUME)},
    {ARRAY_FIELD(fact, results, measurement), .only = BIT(FACT_MEASURED)},
    {MERGED_FIELD(fact, holders, holder_update), .only = BIT(FACT_HOLDERS)},
    {MERGED_FIELD(fact, late, lateness), .only = BIT(FACT_LATE)},
    {MERGED_FIELD(fact, sample, sample), .only = BIT(FACT_SAMPLE)},
    {POINTER_FIELD(fact, sleep_facts, sleep_facts), .presence = OPTIONAL, .only = BIT(FACT_SAMPLE)},
    {FIELD_AS("cordon", fact, cordon, gpu_cordon_schema, SHAPE_VALUE), .only = BIT(FACT_CORDON)},
};
const struct schema fact_schema = {STRUCT_SCHEMA(fact, fact_fields), TAGGED_BY(fact, type)};

struct fact resume_fact(int64_t from_ms, int64_t to_ms, const char *cause)
{
    return (struct fact){
        FACT_RESUME,
        .resume = {.from = from_ms < to_ms ? from_ms : to_ms, .to = to_ms, .cause = cause}};
}

int64_t resume_unobserved_ms(const struct resume *resume)
{
    int64_t span_ms = resume->to - resume->from;
    double step_ms = number_or(resume->clock_step_ms, 0);
    return step_ms >= (double)span_ms ? 0 : step_ms > 0 ? span_ms - (int64_t)step_ms : span_ms;
}
