#include "base/string_list.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

void string_list_add(StringList *list, const char *text) {
    string_list_insert(list, list->count, text);
}

void string_list_insert(StringList *list, size_t index, const char *text) {
    RESERVE(list->items, list->capacity, list->count + 1);
    memmove(list->items + index + 1, list->items + index, (list->count - index) * sizeof(char *));
    list->items[index] = alloc_string(text);
    list->count++;
}

void string_list_add_once(StringList *list, const char *text) {
    if (string_list_find(list, text) == list->count)
        string_list_add(list, text);
}

void string_list_remove(StringList *list, size_t index) {
    free(list->items[index]);
    list->count--;
    memmove(list->items + index, list->items + index + 1, (list->count - index) * sizeof(char *));
}

size_t string_list_find(const StringList *list, const char *text) {
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index], text) != 0)
        index++;
    return index;
}

bool string_list_equal(const StringList *a, const StringList *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return true;
}

StringList string_list_copy(const StringList *list) {
    StringList copy = {0};
    for (size_t i = 0; i < list->count; i++)
        string_list_add(&copy, list->items[i]);
    return copy;
}

void string_list_free(StringList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (StringList){0};
}

void string_list_split(StringList *list, const char *text) {
    static const char separators[] = ", \t\r\n";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const char *rest = *text == '{' ? strchrnul(text, '}') : text;
        const size_t length = (size_t)(rest - text) + strcspn(rest, separators);
        RESERVE(list->items, list->capacity, list->count + 1);
        list->items[list->count++] = alloc_substring(text, length);
        text += length;
    }
}
