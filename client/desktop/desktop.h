/* The actions of the program `desktop`. Each gets the words after its name, which end with NULL. */
#pragma once

#include "client/terminal/fail.h"

struct action {
    const char *name;
    int (*run)(char **words); /* gives the exit status */
};

int autostart_run(char **words); /* CLIENT adds the tray's entry; no word removes it */
int notify_run(char **words);    /* shows each line of standard input: a title, a tab and a body */
int tray_run(char **words);      /* CLIENT, the path of whichgpu */
int pin_run(char **words);       /* FORM APP GPU */
int unpin_run(char **words);     /* FORM APP */
int pins_run(char **words);      /* FORM */
int start_run(char **words);     /* see script.h */
