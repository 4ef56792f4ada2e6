libclient_a_SOURCES += \
	client/commands/active.c \
	client/commands/ask.c client/commands/ask.h \
	client/commands/ask_events.c client/commands/ask_events.h \
	client/commands/attempt.c client/commands/attempt.h \
	client/commands/awake.c \
	client/commands/bench.c \
	client/commands/choice.c client/commands/choice.h \
	client/commands/claiming.c client/commands/claiming.h \
	client/commands/desktop.c client/commands/desktop.h \
	client/commands/cordon.c \
	client/commands/doctor.c \
	client/commands/env.c \
	client/commands/history.c \
	client/commands/list.c client/commands/list.h \
	client/commands/metrics.c \
	client/commands/needs.c client/commands/needs.h \
	client/commands/pick.c \
	client/commands/pin.c \
	client/commands/record.c \
	client/commands/refresh.c \
	client/commands/replay.c \
	client/commands/report.c \
	client/commands/run.c \
	client/commands/show.c \
	client/commands/split.c \
	client/commands/status.c \
	client/commands/stop.c \
	client/commands/table.c \
	client/commands/top.c \
	client/commands/tray.c \
	client/commands/wait.c \
	client/commands/waiter.c client/commands/waiter.h \
	client/commands/watch.c \
	client/commands/who.c \
	client/commands/why.c
