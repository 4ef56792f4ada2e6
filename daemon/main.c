/* whichgpud: claims its socket and its state folder, then hands over to daemon.c. */
#include "base/log.h"
#include "daemon/daemon.h"
#include "daemon/sources/helper.h"
#include "protocol/paths.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* One for each query, each disk job and the sampler, so that none waits behind one that hangs. */
#define WORKER_THREADS "12"

#define PARENT_CHECK_MS 200

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

static int refuse(char *error)
{
    log_refusal("%s", error);
    free(error);
    return EXIT_FAILURE;
}

/* Whoever started us reads standard error to its end, to learn that we listen. */
static void detach(void)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    if (chdir("/") < 0)
        log_notice("cannot leave the folder that we were started in");
}

/* NULL, or why we must not run. */
static char *open_state(struct daemon *daemon)
{
    const struct options *options = &daemon->options;
    struct store *store = &daemon->pipeline.store;
    if (!options->replay && !options->state_dir)
        store_do_without(store, "there is no home folder to keep it in; name one with --state-dir");
    if (!options->state_dir ||
        pipeline_open(&daemon->pipeline, options->state_dir, options->socket, &daemon->stopping))
        return NULL;

    char *error = xasprintf("another daemon has locked the state folder %s", options->state_dir);
    if (options->state_dir_was_named)
        return error;
    store_do_without(store, error);
    free(error);
    return NULL;
}

static void on_stop_signal(uv_signal_t *handle, int signal_number)
{
    (void)signal_number;
    daemon_stop(handle->data);
}

static void catch_signals(struct daemon *daemon)
{
    static uv_signal_t handles[COUNT(stop_signals)];
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT(stop_signals); i++) {
        struct sigaction inherited;
        sigaction(stop_signals[i], NULL, &inherited);
        if (stop_signals[i] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue; /* under nohup */
        uv_signal_init(daemon->loop, &handles[i]);
        uv_signal_start(&handles[i], on_stop_signal, stop_signals[i]);
        uv_unref((uv_handle_t *)&handles[i]);
        handles[i].data = daemon;
    }
}

static bool has_lost_parent(const struct options *options)
{
    return options->parent && getppid() != options->parent;
}

static void check_parent(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    if (has_lost_parent(&daemon->options))
        daemon_stop(daemon);
}

/* A parent that is killed cannot stop us, and only Linux has a signal for that. */
static void watch_parent(struct daemon *daemon)
{
    static uv_timer_t timer;
    uv_timer_init(daemon->loop, &timer);
    timer.data = daemon;
    uv_timer_start(&timer, check_parent, PARENT_CHECK_MS, PARENT_CHECK_MS);
    uv_unref((uv_handle_t *)&timer);
}

static int serve(struct daemon *daemon)
{
    pipeline_init(&daemon->pipeline, daemon->loop, daemon->options.replay != NULL, daemon_published,
                  daemon);
    char *error = open_state(daemon);
    if (!error) {
        if (daemon->options.background)
            detach();
        log_notice("%s on %s", daemon->options.replay ? "replaying" : "listening",
                   daemon->listener.path);
        daemon_run(daemon);
    }
    listener_release(&daemon->listener);
    pipeline_free(&daemon->pipeline);
    return error ? refuse(error) : EXIT_SUCCESS;
}

static int claim_and_serve(struct daemon *daemon)
{
    const struct options *options = &daemon->options;
    daemon->listener =
        (struct listener){.path = xstrdup(options->socket),
                          .system = options->system,
                          .own_folder = !options->socket_was_named && !options->system};
    char *error = NULL;
    enum claim claim = CLAIMED;
    int inherited = platform_inherited_socket();
    if (inherited >= 0)
        listener_inherit(&daemon->listener, inherited);
    else
        claim = listener_claim(&daemon->listener, &error);

    /* Of several that clients start at once, one wins, and the clients have what they wanted. */
    if (claim == ANOTHER_LISTENS && options->background) {
        free(error);
        return EXIT_SUCCESS;
    }
    return claim == CLAIMED ? serve(daemon) : refuse(error);
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    memory_init();
    daemon.options = options_parse(argc, argv);
    if (daemon.options.background)
        log_use_syslog();
    setenv("UV_THREADPOOL_SIZE", WORKER_THREADS, 1);
    daemon.loop = uv_default_loop();
    catch_signals(&daemon);
    path_remember_program();
    helper_prepare(daemon.loop);
    if (daemon.options.parent)
        watch_parent(&daemon);

    char *error = daemon.options.replay ? replay_load(&daemon.replay, daemon.options.replay) : NULL;
    int status = error ? refuse(error) : claim_and_serve(&daemon);
    if (has_lost_parent(&daemon.options))
        rmdir(dirname(daemon.options.socket));
    replay_free(&daemon.replay);
    free(daemon.listener.path);
    options_free(&daemon.options);
    return status;
}
