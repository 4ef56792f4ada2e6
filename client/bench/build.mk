libclient_a_SOURCES += \
	client/bench/bench.h \
	client/bench/helper.c \
	client/bench/plan.c
