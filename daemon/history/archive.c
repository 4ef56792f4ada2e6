#include "daemon/history/archive.h"

#include <string.h>

static void serve_next(struct archive *archive);

static struct archive_request *request_at(struct list *link)
{
    return CONTAINER(link, struct archive_request, link);
}

/* The backlog is copied now: once the journal has been read, it may have moved there. */
static void prepare(const struct archive *archive, struct reading *reading,
                    const struct archive_request *request)
{
    const struct store *store = archive->store;
    const struct archive_reader *reader = &archive->reader;
    *reading = (struct reading){.query = request->query, .until = store->seq};
    reading->stream = arena_text(&reading->arena, store->stream);
    reading->folder = store->opened && !archive->job.late ? store->folder.path : NULL;
    reading->backlog = arena_text(&reading->arena, store->backlog.lines.data);
    reading->input = reader->prepare ? reader->prepare(reader->context, &reading->arena) : NULL;
}

static void carry_out(const struct archive *archive, struct reading *reading)
{
    struct cursor *cursor = cursor_create();
    if (reading->folder)
        journal_read(reading->folder, cursor);
    if (reading->backlog)
        cursor_add_file(cursor, fmemopen(reading->backlog, strlen(reading->backlog), "r"));
    reading->result = archive->reader.read(reading, cursor);
    cursor_destroy(cursor);
}

static void read_from_disk(void *context)
{
    struct archive *archive = context;
    carry_out(archive, &archive->reading);
}

static void deliver_first(struct list *list, const struct reading *reading)
{
    struct archive_request *request = request_at(list->next);
    list_remove(&request->link);
    request->deliver(request, reading->result);
}

/* The user who has just been served goes to the back of the queue. */
static void take_turns(struct list *waiting, uid_t uid)
{
    struct list own;
    list_init(&own);
    list_each (link, waiting)
        if (request_at(link)->query.uid == uid)
            list_append(&own, link);
    while (!list_is_empty(&own))
        list_append(waiting, own.next);
}

static void on_read(void *context)
{
    struct archive *archive = context;
    struct reading reading = archive->reading;
    archive->reading = (struct reading){0};
    take_turns(&archive->waiting, reading.query.uid);
    if (!list_is_empty(&archive->served))
        deliver_first(&archive->served, &reading);
    arena_free(&reading.arena);
    serve_next(archive);
}

static void serve_from_memory(struct archive *archive, struct list *list)
{
    while (!list_is_empty(list)) {
        struct reading reading;
        prepare(archive, &reading, request_at(list->next));
        carry_out(archive, &reading);
        deliver_first(list, &reading);
        arena_free(&reading.arena);
    }
}

static void on_overdue(void *context)
{
    struct archive *archive = context;
    serve_from_memory(archive, &archive->served);
    serve_from_memory(archive, &archive->waiting);
}

static void serve_next(struct archive *archive)
{
    if (archive->job.running || list_is_empty(&archive->waiting))
        return;
    list_append(&archive->served, archive->waiting.next);
    prepare(archive, &archive->reading, request_at(archive->served.next));
    disk_job_start(&archive->job);
}

void archive_init(struct archive *archive, const struct store *store, struct archive_reader reader)
{
    *archive = (struct archive){.store = store, .reader = reader};
    archive->job = (struct disk_job){read_from_disk, on_read, on_overdue, .context = archive};
    disk_job_init(&archive->job, store->loop);
    list_init(&archive->waiting);
    list_init(&archive->served);
}

void archive_request(struct archive *archive, struct archive_request *request)
{
    list_append(&archive->waiting, &request->link);
    if (archive->job.late)
        disk_job_remind(&archive->job);
    serve_next(archive);
}
