/* The clients that are recording: each gets what the daemon knows, then every fact. */
#pragma once

#include "daemon/server/rpc.h"
#include "protocol/fact.h"

/* The method `record`. `facts` give a new core the present state. */
void recorders_add(struct list *recorders, struct call *call, struct facts facts);

void recorders_send(struct list *recorders, const struct fact *fact);
