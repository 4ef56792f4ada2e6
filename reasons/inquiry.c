#include "reasons/inquiry.h"

#include "base/buffer.h"
#include "protocol/times.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static struct reason *latest(struct inquiry *inquiry)
{
    return &inquiry->result.reasons.items[inquiry->result.reasons.count - 1];
}

void reason_add(struct inquiry *inquiry, enum reason_code code, const struct process *process,
                const char *format, ...)
{
    struct arena *arena = inquiry->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *summary = arena_adopt(arena, xvasprintf(format, arguments));
    va_end(arguments);

    char *message = arena_printf(arena, "%s.", summary);
    if (!process) /* a program's name keeps its spelling */
        *message = (char)toupper((unsigned char)*message);
    *array_add(arena, &inquiry->result.reasons) =
        (struct reason){code,
                        summary,
                        message,
                        .process = COPY(arena, process, process),
                        .subject = process ? process->name : NULL,
                        .certain = true};
}

void reason_doubt(struct inquiry *inquiry)
{
    latest(inquiry)->certain = false;
}

void reason_set_subject(struct inquiry *inquiry, const char *name)
{
    latest(inquiry)->subject = name;
}

/* Takes `sentence`, which is from malloc. */
static void append(struct arena *arena, const char **text, char *sentence)
{
    sentence = arena_adopt(arena, sentence);
    *text = *text ? arena_printf(arena, "%s %s", *text, sentence) : sentence;
}

void reason_say(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(inquiry->arena, &latest(inquiry)->message, xvasprintf(format, arguments));
    va_end(arguments);
}

void reason_advise(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(inquiry->arena, &latest(inquiry)->advice, xvasprintf(format, arguments));
    va_end(arguments);
}

/* Root may have no sudo. */
void reason_set_command(struct inquiry *inquiry, const char *command)
{
    const char *sudo = inquiry->evidence->is_root ? strstr(command, "sudo ") : NULL;
    latest(inquiry)->command = sudo ? arena_printf(inquiry->arena, "%.*s%s", (int)(sudo - command),
                                                   command, sudo + strlen("sudo "))
                                    : command;
}

void reason_set_write(struct inquiry *inquiry, const char *path, const char *word)
{
    reason_set_command(inquiry, arena_printf(inquiry->arena, "echo %s | sudo tee %s", word, path));
}

void reason_set_pci_write(struct inquiry *inquiry, const struct pci_power *function,
                          const char *file, const char *word)
{
    const char *path =
        arena_printf(inquiry->arena, "/sys/bus/pci/devices/%s/%s", function->id, file);
    reason_set_write(inquiry, path, word);
}

const char *process_words(struct arena *arena, struct process process)
{
    return arena_printf(arena, "%s (pid %" PRId64 ")", process.name ? process.name : "a process",
                        process.pid);
}

const char *list_words(struct arena *arena, struct texts names)
{
    struct buffer text = {0};
    for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
        buffer_printf(&text, "%s%s",
                      !i                    ? ""
                      : i + 1 < names.count ? ", "
                                            : " and ",
                      names.items[i]);
    if (names.count > NAMES_SHOWN)
        buffer_printf(&text, " and %zu more", names.count - NAMES_SHOWN);
    return arena_adopt(arena, buffer_finish(&text));
}

bool is_laptop_card(const struct inquiry *inquiry)
{
    /* An iMac also has a built-in display and two GPUs, but no mux. */
    if (is_on_mac(inquiry) && !inquiry->facts->held_awake_when_open && !inquiry->facts->demand)
        return false;
    return inquiry->gpu->kind == KIND_DISCRETE && is_dual_gpu_laptop(&inquiry->evidence->state);
}

bool is_on_mac(const struct inquiry *inquiry)
{
    return inquiry->evidence->facts.os == OS_MACOS;
}

bool holds_only_copies(const struct holder *holder)
{
    return holder->role == ROLE_INIT || holder->role == ROLE_SEAT_MANAGER;
}

bool is_recent(const struct inquiry *inquiry, int64_t time)
{
    return time && inquiry->evidence->now_ms - time < SLEEP_DELAY_MS;
}
