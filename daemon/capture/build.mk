libdaemon_a_SOURCES += \
	daemon/capture/anonymize.c daemon/capture/anonymize.h \
	daemon/capture/bug_report.c daemon/capture/bug_report.h \
	daemon/capture/recording.c daemon/capture/recording.h \
	daemon/capture/snapshot.c daemon/capture/snapshot.h
