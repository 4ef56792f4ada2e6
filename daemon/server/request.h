/* What makes a JSON-RPC 2.0 request well formed, and its parameters right for a method. */
#pragma once

#include "protocol/codec.h"
#include "protocol/gpu.h"

/* The parameters of all methods together. */
struct params {
    bool brief, wait, wake, clear, must_know;
    struct number since, count, slices, timeout_ms;
    int64_t from;
    const char *stream, *gpu, *reason;
    struct texts types, apis, parts;
    struct measurements results;
};

enum param {
    PARAM_END,
    PARAM_BRIEF,
    PARAM_WAIT,
    PARAM_WAKE,
    PARAM_SINCE,
    PARAM_FROM,
    PARAM_COUNT,
    PARAM_SLICES,
    PARAM_STREAM,
    PARAM_TYPES,
    PARAM_APIS,
    PARAM_RESULTS,
    PARAM_GPU,
    PARAM_REASON,
    PARAM_CLEAR,
    PARAM_PARTS,
    PARAM_MUST_KNOW,
    PARAM_TIMEOUT_MS,
};

/* A request or a batch. On failure NULL, with `fault` pointing at a static explanation. */
cJSON *request_parse(const char *line, size_t length, const char **fault);

/* NULL if it is a request, else a static explanation. */
const char *request_fault(const cJSON *request);

/* Its id as JSON text, to the digit; NULL for a notification. The caller frees it. */
char *request_id(const cJSON *request);

/* Reads its `params`, which may be the `allowed` ones. NULL, or why they are wrong. */
const char *request_params(struct arena *arena, cJSON *request, const enum param *allowed,
                           const struct params **params);
