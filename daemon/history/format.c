#include "daemon/history/format.h"

#include "base/files.h"
#include "base/log.h"
#include "protocol/times.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct format history_format = {"whichgpu history", 1};
const struct format cache_format = {"whichgpu cache", 1};
const struct format battery_format = {"whichgpu battery", 1};
const struct format recording_format = {"whichgpu recording", 2};
const struct format bug_report_format = {"whichgpu report", 1};

static const struct field header_fields[] = {
    {FIELD(file_header, format)},
    {FIELD(file_header, version)},
    {TIME_FIELD(file_header, time)},
    {FIELD(file_header, recorded_by), .presence = OPTIONAL},
};
const struct schema file_header_schema = {STRUCT_SCHEMA(file_header, header_fields)};

int64_t format_seq(const cJSON *object)
{
    int64_t seq = json_integer(object, "seq", -1);
    return seq >= 0 && seq < SEQ_LIMIT ? seq : -1;
}

struct file_header format_header(const struct format *format)
{
    return (struct file_header){format->name, format->version, wall_clock_ms(), NULL};
}

FILE *format_open(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    FILE *file = fstat(fd, status) == 0 && lseek(fd, 0, SEEK_CUR) >= 0 ? fdopen(fd, "r") : NULL;
    int reason = errno;
    if (!file)
        close(fd);
    errno = reason;
    return file;
}

cJSON *format_read_header(FILE *file)
{
    char line[512];
    return fgets(line, sizeof line, file) ? json_parse(line, strlen(line), NULL) : NULL;
}

static int64_t version_of(const struct format *format, const cJSON *header)
{
    return json_is(header, "format", format->name) ? json_integer(header, "version", 0) : 0;
}

bool format_is_known(const struct format *format, const cJSON *header)
{
    return version_of(format, header) >= 1 && version_of(format, header) <= format->version;
}

char *format_too_new(const struct format *format, const cJSON *header, const char *path)
{
    if (version_of(format, header) <= format->version)
        return NULL;
    return xasprintf("%s is in format version %lld, from a newer whichgpu; this one reads version "
                     "%d, and leaves it untouched",
                     path, (long long)version_of(format, header), format->version);
}

static char *text_to_append(const struct format *format, int fd, off_t size, const char *lines)
{
    char last = '\0';
    if (size > 0)
        return xasprintf("%s%s", pread(fd, &last, 1, size - 1) == 1 && last == '\n' ? "" : "\n",
                         lines);
    struct file_header header = format_header(format);
    char *line = ENCODE_TEXT(file_header, &header);
    char *text = xasprintf("%s\n%s", line, lines);
    free(line);
    return text;
}

bool format_append(const struct format *format, const char *path, const char *lines)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = text_to_append(format, fd, size, lines);
    bool written = size >= 0 && file_write_all(fd, text, strlen(text));
    int reason = errno;
    if (!written && size >= 0 && ftruncate(fd, size) < 0)
        log_notice("%s ends with lines that will be written again", path);
    if (close(fd) < 0 && written) {
        written = false;
        reason = errno;
    }
    free(text);
    errno = reason;
    return written;
}
