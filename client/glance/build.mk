libclient_a_SOURCES += \
	client/glance/bars.c \
	client/glance/feed.c client/glance/feed.h \
	client/glance/glance.c client/glance/glance.h
