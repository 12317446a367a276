/* An INI document that keeps its bytes: what is not edited is written back as it was read. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum { INI_COMMENT, INI_SECTION, INI_ENTRY, INI_BROKEN } IniKind;

typedef struct {
    IniKind kind;
    char *text;  /* The whole line, with its ending. */
    char *name;  /* Of the section or key, with single spaces; else NULL. */
    char *value; /* Of an entry, without quotes or comment; else NULL. */
    /* The part of `text` that an edit replaces: a section's name or an entry's value. */
    size_t edit_start, edit_end;
} IniLine;

/* Names match without regard to case. A repeated section continues, and the last of a key wins. */
typedef struct {
    IniLine *lines;
    size_t count;
    size_t capacity;
    bool byte_order_mark;
    const char *newline; /* The line ending for new lines, copied from the first line. */
} Ini;

/* Fails only for what is not text at all, and then leaves nothing to free. */
bool ini_parse(Ini *ini, const char *text, size_t length, Error *error);
void ini_format(const Ini *ini, Buffer *out);
void ini_free(Ini *ini);

bool ini_has_section(const Ini *ini, const char *section);
/* NULL if there is no such entry. */
const IniLine *ini_find(const Ini *ini, const char *section, const char *key);

void ini_set(Ini *ini, const char *section, const char *key, const char *value);
void ini_rename_section(Ini *ini, const char *section, const char *name);
/* Keeps the section's comments. */
void ini_remove_section(Ini *ini, const char *section);
