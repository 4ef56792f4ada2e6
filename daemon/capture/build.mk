libdaemon_a_SOURCES += \
	daemon/capture/aliases.c daemon/capture/aliases.h \
	daemon/capture/anonymize.c daemon/capture/anonymize.h \
	daemon/capture/bug_report.c daemon/capture/bug_report.h \
	daemon/capture/recording.c daemon/capture/recording.h \
	daemon/capture/report_replay.c daemon/capture/report_replay.h \
	daemon/capture/scrub.c \
	daemon/capture/snapshot.c daemon/capture/snapshot.h \
	daemon/capture/snapshot_lines.c daemon/capture/snapshot_lines.h
