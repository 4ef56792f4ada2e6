libdaemon_a_SOURCES += \
	daemon/sources/drain_meter.c daemon/sources/drain_meter.h \
	daemon/sources/helper.c daemon/sources/helper.h \
	daemon/sources/holder_watch.c daemon/sources/holder_watch.h \
	daemon/sources/job_reader.c daemon/sources/job_reader.h \
	daemon/sources/observer.c daemon/sources/observer.h \
	daemon/sources/orphans.c daemon/sources/orphans.h \
	daemon/sources/probe_timing.c daemon/sources/probe_timing.h \
	daemon/sources/readers.c daemon/sources/readers.h \
	daemon/sources/replay.c daemon/sources/replay.h \
	daemon/sources/sample_timing.c daemon/sources/sample_timing.h \
	daemon/sources/sampler.c daemon/sources/sampler.h \
	daemon/sources/scanner.c daemon/sources/scanner.h \
	daemon/sources/scheduler.c daemon/sources/scheduler.h \
	daemon/sources/settle.c daemon/sources/settle.h \
	daemon/sources/task.c daemon/sources/task.h \
	daemon/sources/worker.c daemon/sources/worker.h
