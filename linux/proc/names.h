/* The names of users and terminals, each looked up once. They are shared texts. */
#pragma once

#include "base/map.h"

/* The UID itself, if it has no name. */
const char *names_user(Map *users, uint32_t uid);

/* For the device number in /proc/PID/stat; NULL for none. */
const char *names_terminal(Map *terminals, uint32_t device);

void names_free(Map *names);
