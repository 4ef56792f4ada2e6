libclient_a_SOURCES += \
	client/events/filter.c client/events/filter.h \
	client/events/hook.c client/events/hook.h \
	client/events/known_gpus.c client/events/known_gpus.h \
	client/events/lingering.c client/events/lingering.h \
	client/events/notifier.c client/events/notifier.h
