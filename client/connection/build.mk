libclient_a_SOURCES += \
	client/connection/connection.c client/connection/connection.h \
	client/connection/history_pages.c client/connection/history_pages.h \
	client/connection/launch.c client/connection/launch.h \
	client/connection/locate.c client/connection/locate.h \
	client/connection/query.c client/connection/query.h \
	client/connection/received.c client/connection/received.h \
	client/connection/subscription.c client/connection/subscription.h
