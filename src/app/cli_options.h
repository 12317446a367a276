/* The table of options, which parsing and --help both read. */
#pragma once

#include "app/cli.h"

typedef struct CliOption CliOption;

/* `value` is NULL if the option has none. */
typedef bool CliHandler(const CliOption *option, const char *value, Options *options, Error *error);

struct CliOption {
    char letter;
    const char *name;
    /* The value's name in --help, in brackets if it may be left out; NULL if it takes none. */
    const char *value;
    uint32_t jobs;    /* A bit for each Job in which it has an effect. The others refuse it. */
    const char *help; /* NULL for another spelling of the row above. */
    CliHandler *handle;
    size_t detail; /* For the handler: the offset of a field, or a Job. */
};

extern const CliOption cli_option_table[];
extern const size_t cli_option_count;
