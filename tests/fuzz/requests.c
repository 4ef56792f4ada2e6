/* What one client sends, through a real socket, to the methods of a daemon that has replayed. */
#include "daemon/methods.h"
#include "daemon/stages.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

#include <sys/socket.h>
#include <unistd.h>

#define LAST_REQUEST "\n{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"active\"}\n"

static const char *const scans[] = {
    "{\"report\":\"scan\",\"gpus\":[{\"id\":\"0000:01:00.0\",\"state\":\"asleep\"}]}",
    "{\"report\":\"scan\",\"gpus\":[{\"id\":\"0000:01:00.0\",\"state\":\"awake\"}],"
    "\"runtimes\":[{\"api\":\"cuda\",\"name\":\"CUDA\"}],\"power\":{\"source\":\"ac\"}}",
};

static void on_line(void *context, struct peer *peer, const char *line, size_t length)
{
    rpc_serve_line(methods, context, peer, line, length);
}

static void start_daemon(struct daemon *daemon, uv_loop_t *loop)
{
    /* It is stopping from the start, so that it listens nowhere and outlives a `stop`. */
    *daemon = (struct daemon){.options.replay = "", .loop = loop, .stopping = true};
    pipeline_init(&daemon->pipeline, loop, true, daemon_published, daemon);
    daemon_prepare_server(daemon);
    daemon->server.calls.line = on_line;
    for (size_t i = 0; i < COUNT(scans); i++) {
        cJSON *scan = cJSON_Parse(scans[i]);
        struct arena arena = {0};
        daemon_tell(daemon, DECODE(&arena, fact, scan));
        arena_free(&arena);
        cJSON_Delete(scan);
    }
}

static void close_if_open(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop_daemon(struct daemon *daemon)
{
    stages_stop(daemon);
    free(daemon->live.text);
    pipeline_stop(&daemon->pipeline);
    server_stop(&daemon->server);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    uv_walk(daemon->loop, close_if_open, NULL); /* a real daemon leaves its idle timers to exit */
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    INSIST(!daemon->server.buffered && !daemon->subscriptions.count);
    pipeline_free(&daemon->pipeline);
}

/* Returns whether it answers the last request. */
static bool check_message(const cJSON *message)
{
    int kinds = cJSON_HasObjectItem(message, "result") + cJSON_HasObjectItem(message, "error") +
                cJSON_HasObjectItem(message, "method");
    INSIST(json_is(message, "jsonrpc", "2.0") && kinds == 1);
    INSIST(cJSON_HasObjectItem(message, "id") != cJSON_HasObjectItem(message, "method"));
    return json_is(message, "id", "last");
}

static bool check_lines(struct buffer *received)
{
    bool answered = false;
    size_t length;
    for (const char *line; (line = buffer_take_line(received, &length));) {
        cJSON *value = json_parse(line, length, NULL);
        INSIST(json_first(value));
        if (cJSON_IsObject(value))
            answered |= check_message(value);
        json_each (message, cJSON_IsArray(value) ? value : NULL)
            check_message(message);
        cJSON_Delete(value);
    }
    return answered;
}

/* Whatever came before it, the last request is answered. Pieces end anywhere within a line. */
static void converse(uv_loop_t *loop, int fd, struct buffer *unsent)
{
    static char chunk[65536];
    struct buffer received = {0};
    size_t piece = 1 + unsent->length / (1 + unsent->length % 7);
    while (!check_lines(&received)) {
        ssize_t count = send(fd, unsent->data, piece < unsent->length ? piece : unsent->length, 0);
        buffer_drop(unsent, count > 0 ? (size_t)count : 0);
        uv_run(loop, UV_RUN_NOWAIT);
        while ((count = recv(fd, chunk, sizeof chunk, 0)) > 0)
            buffer_add(&received, chunk, (size_t)count);
        INSIST(count < 0);
    }
    buffer_free(&received);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct daemon daemon;
    struct buffer unsent = {0};
    int ends[2];
    INSIST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    buffer_add(&unsent, data, size);
    buffer_add_text(&unsent, LAST_REQUEST);

    start_daemon(&daemon, uv_default_loop());
    peer_create(&daemon.server, ends[0], geteuid() + size % 2);
    converse(daemon.loop, ends[1], &unsent);
    stop_daemon(&daemon);
    close(ends[1]);
    buffer_free(&unsent);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
