/* An ordered list that owns its strings. Zero-initialise it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char **items;
    size_t count;
    size_t capacity;
} StringList;

/* Both copy the text. */
void string_list_add(StringList *list, const char *text);
void string_list_insert(StringList *list, size_t index, const char *text);
/* Adds a copy, unless the list has that text. */
void string_list_add_once(StringList *list, const char *text);
void string_list_remove(StringList *list, size_t index);
/* Returns the index, or the list's count if the text is not in it. */
size_t string_list_find(const StringList *list, const char *text);
bool string_list_equal(const StringList *a, const StringList *b);
StringList string_list_copy(const StringList *list);
void string_list_free(StringList *list);

/* Splits a list of column names at commas and white space, except inside {...}, and adds them. */
void string_list_split(StringList *list, const char *text);
