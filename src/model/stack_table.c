#include "model/stack_table.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

const char *stack_table_text(StackTable *table, const char *text) {
    if (!text)
        return NULL;
    const uint64_t key = map_probe(&table->text_index, map_hash_text(text), map_is_same_text, text);
    char *copy = map_get(&table->text_index, key);
    if (!copy) {
        copy = arena_copy(&table->arena, text, strlen(text) + 1);
        map_put(&table->text_index, key, copy);
    }
    return copy;
}

static bool is_same_location(const void *value, const void *wanted) {
    const Location *a = value;
    const Location *b = wanted;
    return a->start == b->start && a->jit_id == b->jit_id && a->kind == b->kind &&
           a->inlined == b->inlined && a->catch_all == b->catch_all &&
           strcmp(a->name, b->name) == 0 && strcmp(a->object, b->object) == 0 &&
           strcmp(a->source, b->source) == 0;
}

static uint64_t location_key(const StackTable *table, const Location *location) {
    const uint64_t parts[] = {map_hash_text(location->name), map_hash_text(location->object),
                              map_hash_text(location->source), location->start, location->jit_id};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(parts); i++)
        hash = (hash ^ parts[i]) * 0x9E3779B97F4A7C15;
    return map_probe(&table->location_index, hash, is_same_location, location);
}

const Location *stack_table_find_location(const StackTable *table, const Location *location) {
    return map_get(&table->location_index, location_key(table, location));
}

const Location *stack_table_location(StackTable *table, const Location *location) {
    const uint64_t key = location_key(table, location);
    Location *copy = map_get(&table->location_index, key);
    if (copy)
        return copy;
    copy = arena_copy(&table->arena, location, sizeof *location);
    copy->name = stack_table_text(table, location->name);
    copy->object = stack_table_text(table, location->object);
    copy->source = stack_table_text(table, location->source);
    copy->index = (uint32_t)table->location_count;
    map_put(&table->location_index, key, copy);
    table->locations = alloc_reserve(table->locations, &table->location_capacity,
                                     table->location_count + 1, sizeof(Location *));
    table->locations[table->location_count++] = copy;
    return copy;
}

static uint64_t stack_key(const Stack *caller, const Location *location) {
    return (uint64_t)location->index << 32 | (caller ? caller->index + 1 : 0);
}

const Stack *stack_table_find(const StackTable *table, const Stack *caller,
                              const Location *location) {
    return map_get(&table->stack_index, stack_key(caller, location));
}

const Stack *stack_table_push(StackTable *table, const Stack *caller, const Location *location) {
    const Stack *found = stack_table_find(table, caller, location);
    if (found)
        return found;
    Stack *stack = arena_copy(
        &table->arena, &(Stack){caller, location, (uint32_t)table->stack_count}, sizeof *stack);
    map_put(&table->stack_index, stack_key(caller, location), stack);
    table->stacks = alloc_reserve(table->stacks, &table->stack_capacity, table->stack_count + 1,
                                  sizeof(Stack *));
    table->stacks[table->stack_count++] = stack;
    return stack;
}

void stack_table_free(StackTable *table) {
    arena_free(&table->arena);
    map_free(&table->text_index);
    map_free(&table->location_index);
    map_free(&table->stack_index);
    free(table->locations);
    free(table->stacks);
    *table = (StackTable){0};
}
