libdaemon_a_SOURCES += \
	daemon/server/bug_reports.c daemon/server/bug_reports.h \
	daemon/server/history.c daemon/server/history.h \
	daemon/server/listener.c daemon/server/listener.h \
	daemon/server/peer.c daemon/server/peer.h \
	daemon/server/privacy.c daemon/server/privacy.h \
	daemon/server/recorders.c daemon/server/recorders.h \
	daemon/server/request.c daemon/server/request.h \
	daemon/server/rpc.c daemon/server/rpc.h \
	daemon/server/server.c daemon/server/server.h \
	daemon/server/subscriptions.c daemon/server/subscriptions.h \
	daemon/server/timeline.c daemon/server/timeline.h \
	daemon/server/users.c daemon/server/users.h \
	daemon/server/wait.c daemon/server/wait.h
