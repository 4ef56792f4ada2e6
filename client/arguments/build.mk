libclient_a_SOURCES += \
	client/arguments/arguments.c client/arguments/arguments.h \
	client/arguments/gpu_operand.c client/arguments/gpu_operand.h \
	client/arguments/suggest.c client/arguments/suggest.h
