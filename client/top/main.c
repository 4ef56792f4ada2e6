/*
 * Usage: top INTERVAL_MS [SOCKET]
 *
 * `whichgpu top` runs this once a daemon answers. A second thread asks the daemon, so that the keys
 * work even while the daemon does not answer. It sends each snapshot through a pipe.
 */
#include "client/terminal/fail.h"
#include "client/top/screen.h"
#include "client/top/view.h"
#include "protocol/times.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNCUT_COLUMNS 10000 /* as in tables, text is never cut in a pipe */

static struct daemon_link daemon_link;
static int interval_ms;
static int snapshots[2]; /* a pipe of pointers; NULL means quit */
static atomic_uint sent; /* orders memory between the threads, which a pipe is not promised to do */

static void send_snapshot(struct snapshot *snapshot)
{
    sent++;
    if (write(snapshots[1], &snapshot, sizeof(struct snapshot *)) < 0)
        _Exit(EXIT_NO);
}

static void on_signal(int number)
{
    (void)number;
    send_snapshot(NULL);
}

static void *take_snapshots(void *unused)
{
    for (;;) {
        int64_t next_ms = steady_clock_ms() + interval_ms;
        send_snapshot(snapshot_take(&daemon_link));
        int64_t left_ms = next_ms - steady_clock_ms();
        poll(NULL, 0, left_ms > 0 ? (int)left_ms : 0);
    }
    return unused;
}

/* The thread takes no signals, so that a change of size interrupts the screen's wait. */
static void start_thread(void)
{
    sigset_t all, usual;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int error = pthread_create(&thread, NULL, take_snapshots, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (error)
        fail(EXIT_NO, "cannot start a thread: %s", strerror(error));
}

static void draw(const struct snapshot *snapshot, const struct traces *traces)
{
    struct arena arena = {0};
    struct frame frame =
        view_compose(&arena, (struct view){snapshot, traces, screen_columns(), screen_rows()});
    screen_draw(&frame);
    arena_free(&arena);
}

static void show_until_quit(void)
{
    struct traces traces = {0};
    struct snapshot *shown = xcalloc(1, sizeof *shown);
    shown->problem = "the daemon has not answered yet";
    struct pollfd watched[] = {{snapshots[0], POLLIN, 0},
                               {isatty(STDIN_FILENO) ? STDIN_FILENO : -1, POLLIN, 0}};
    for (int wait_ms = (int)SECOND_MS;; wait_ms = -1) {
        bool ready = poll(watched, COUNT(watched), wait_ms) > 0;
        if ((ready && watched[1].revents & (POLLHUP | POLLERR)) || !screen_read_keys())
            break;
        if (ready && watched[0].revents) {
            snapshot_free(shown);
            shown = NULL;
            if (read(snapshots[0], &shown, sizeof(struct snapshot *)) < 0 || !shown)
                break;
            sent--;
            traces_add(&traces, shown->evidence.state.gpus);
        }
        draw(shown, &traces);
    }
    snapshot_free(shown);
    arena_free(&traces.arena);
}

static void print_once(void)
{
    struct snapshot *snapshot = snapshot_take(&daemon_link);
    if (snapshot->problem)
        fail(EXIT_DAEMON, "%s", snapshot->problem);
    struct traces none = {0};
    size_t columns = isatty(STDOUT_FILENO) ? output_width() : UNCUT_COLUMNS;
    struct frame frame =
        view_compose(&snapshot->arena, (struct view){snapshot, &none, columns, ANY_ROWS});
    frame_print(&frame);
    output_flush();
}

int main(int argc, char **argv)
{
    memory_init();
    interval_ms = argc == 2 || argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (interval_ms <= 0)
        fail(EXIT_USAGE, "this program is for 'whichgpu top' to run");
    daemon_link.socket = argv[2];
    if (!isatty(STDOUT_FILENO) || !screen_open()) {
        print_once();
        quit(EXIT_YES);
    }

    quit_set_cleanup(screen_close);
    if (pipe(snapshots) < 0)
        fail(EXIT_NO, "cannot make a pipe: %s", strerror(errno));
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT(endings); i++)
        signal(endings[i], on_signal);
    start_thread();
    show_until_quit();
    quit(EXIT_YES);
}
