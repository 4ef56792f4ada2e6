libdaemon_a_SOURCES += \
	daemon/history/archive.c daemon/history/archive.h \
	daemon/history/backlog.c daemon/history/backlog.h \
	daemon/history/cache_file.c daemon/history/cache_file.h \
	daemon/history/cursor.c daemon/history/cursor.h \
	daemon/history/disk_job.c daemon/history/disk_job.h \
	daemon/history/drain_log.c daemon/history/drain_log.h \
	daemon/history/folder.c daemon/history/folder.h \
	daemon/history/format.c daemon/history/format.h \
	daemon/history/journal.c daemon/history/journal.h \
	daemon/history/last_run.c daemon/history/last_run.h \
	daemon/history/past.c daemon/history/past.h \
	daemon/history/store.c daemon/history/store.h \
	daemon/history/tally.c daemon/history/tally.h \
	daemon/history/timeline.c daemon/history/timeline.h
