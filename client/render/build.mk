libclient_a_SOURCES += \
	client/render/benchmark.c client/render/benchmark.h \
	client/render/brief.c client/render/brief.h \
	client/render/cards.c client/render/cards.h \
	client/render/claims.c client/render/claims.h \
	client/render/event.c client/render/event.h \
	client/render/explanation.c client/render/explanation.h \
	client/render/headlines.c client/render/headlines.h \
	client/render/overview.c client/render/overview.h \
	client/render/properties.c client/render/properties.h \
	client/render/timeline.c client/render/timeline.h
