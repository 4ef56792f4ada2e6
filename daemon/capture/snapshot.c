#include "daemon/capture/snapshot.h"

#include "protocol/codec.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_BUCKET_COUNT 256
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static _Thread_local struct snapshot *in_use;

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->buckets);
    arena_free(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}

/* It starts from the parent's address, which the author of a file cannot know. */
static struct node **bucket_of(const struct snapshot *snapshot, const struct node *parent,
                               const char *name, size_t length)
{
    uint64_t hash = (uintptr_t)parent;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (unsigned char)name[i]) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    return &snapshot->buckets[hash % snapshot->bucket_count];
}

static void put_in_bucket(struct snapshot *snapshot, struct node *node)
{
    struct node **bucket = bucket_of(snapshot, node->parent, node->name, strlen(node->name));
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static void add_buckets(struct snapshot *snapshot)
{
    struct node **old = snapshot->buckets;
    size_t old_count = snapshot->bucket_count;
    snapshot->bucket_count = old_count ? 2 * old_count : FIRST_BUCKET_COUNT;
    snapshot->buckets = xcalloc(snapshot->bucket_count, sizeof(struct node *));
    for (size_t i = 0; i < old_count; i++) {
        for (struct node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            put_in_bucket(snapshot, node);
        }
    }
    free(old);
}

struct node *snapshot_child(const struct snapshot *snapshot, const struct node *parent,
                            const char *name, size_t length)
{
    struct node *node = snapshot->bucket_count ? *bucket_of(snapshot, parent, name, length) : NULL;
    while (node &&
           (node->parent != parent || strncmp(node->name, name, length) != 0 || node->name[length]))
        node = node->next_in_bucket;
    return node;
}

struct node *snapshot_add(struct snapshot *snapshot, struct node *parent, const char *name,
                          size_t length)
{
    struct node *node = snapshot_child(snapshot, parent, name, length);
    if (node)
        return node;
    if (snapshot->node_count++ == snapshot->bucket_count)
        add_buckets(snapshot);
    node = arena_new(&snapshot->arena, struct node);
    node->name = memcpy(arena_alloc(&snapshot->arena, length + 1), name, length);
    node->parent = parent;
    *(parent->last_child ? &parent->last_child->sibling : &parent->first_child) = node;
    parent->last_child = node;
    put_in_bucket(snapshot, node);
    return node;
}

bool snapshot_spend(struct snapshot *snapshot, size_t reads, size_t bytes)
{
    snapshot->reads += reads;
    snapshot->bytes += bytes;
    return !snapshot_error(snapshot);
}

const char *snapshot_error(const struct snapshot *snapshot)
{
    if (snapshot->reads > SNAPSHOT_READ_LIMIT)
        return "a scan takes over 30,000 reads, the most that a report may need";
    if (snapshot->bytes > SNAPSHOT_BYTE_LIMIT)
        return "a scan reads over 32 MiB of paths and text, the most that a report may need";
    return NULL;
}

void snapshot_set_answer(struct snapshot *snapshot, const char *topic, const char *subject,
                         const char *json)
{
    struct node *node = snapshot_add(snapshot, &snapshot->answers, topic, strlen(topic));
    node = snapshot_add(snapshot, node, subject, strlen(subject));
    node->text = arena_text(&snapshot->arena, json);
    node->length = strlen(json);
}

const void *snapshot_recall(const char *topic, const char *subject, const struct schema *schema)
{
    if (!in_use || in_use->taking)
        return NULL;
    const struct node *node = snapshot_child(in_use, &in_use->answers, topic, strlen(topic));
    node = node ? snapshot_child(in_use, node, subject, strlen(subject)) : NULL;
    bool known = snapshot_spend(in_use, 1, node ? node->length : 0) && node;
    cJSON *json = known ? json_parse(node->text, node->length, NULL) : NULL;
    const void *value = codec_decode(&in_use->arena, schema, json);
    cJSON_Delete(json);
    return value;
}

void snapshot_keep(const char *topic, const char *subject, const struct schema *schema,
                   const void *value)
{
    if (!in_use)
        return;
    char *json = codec_print(schema, value);
    snapshot_set_answer(in_use, topic, subject, json);
    snapshot_spend(in_use, 1, strlen(json));
    free(json);
}

const char *snapshot_ask(struct arena *arena, const char *topic, const char *subject,
                         const char *(*ask)(struct arena *arena, const char *subject))
{
    const char *const *recalled = snapshot_recall(topic, subject, &text_schema);
    if (recalled)
        return arena_text(arena, *recalled);
    struct snapshot *snapshot = snapshot_use(NULL);
    const char *answer = ask(arena, subject);
    snapshot_use(snapshot);
    snapshot_keep(topic, subject, &text_schema, (const void *)&answer);
    return answer;
}

static const char *ask_environment(struct arena *arena, const char *name)
{
    return arena_text(arena, getenv(name));
}

static const char *read_variable(const char *name)
{
    return snapshot_ask(&in_use->arena, "variable", name, ask_environment);
}

struct snapshot *snapshot_use(struct snapshot *snapshot)
{
    struct snapshot *previous = in_use;
    in_use = snapshot;
    variables_read_with(snapshot ? read_variable : NULL);
    return previous;
}

struct snapshot *snapshot_in_use(void)
{
    return in_use;
}
