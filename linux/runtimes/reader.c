#include "runtimes/reader.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

void frame_list_add(FrameList *frames, CodeAddress *address) {
    frames->items =
        alloc_reserve(frames->items, &frames->capacity, frames->count + 1, sizeof(CodeAddress *));
    frames->items[frames->count++] = address;
    address->object->references++;
}

void frame_list_truncate(FrameList *frames, size_t count) {
    while (frames->count > count)
        frames->items[--frames->count]->object->references--;
}

void frame_list_free(FrameList *frames) {
    frame_list_truncate(frames, 0);
    free(frames->items);
    *frames = (FrameList){0};
}

static bool read_process(const void *source, uint64_t address, void *out, size_t size) {
    const ProgramKey *process = source;
    const struct iovec local = {out, size};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
    const struct iovec remote = {(void *)(uintptr_t)address, size};
    return process_vm_readv(process->pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

RuntimeProcess *runtime_process_new(const RuntimeReader *reader, RuntimeStatus *status,
                                    CodeObject *jit) {
    const RuntimeProcess process = {reader, status, jit, .read = read_process,
                                    .source = &jit->process};
    return alloc_copy(&process, 1, sizeof process);
}

void runtime_process_free(RuntimeProcess *process) {
    if (!process)
        return;
    if (process->state)
        process->reader->close(process);
    map_free(&process->frames);
    free(process);
}

bool runtime_keeps_frame_pointers(RuntimeProcess *process) {
    if (!process || !process->reader->keeps_frame_pointers)
        return false;
    if (process->frame_pointers == FRAME_POINTERS_UNASKED)
        process->frame_pointers = process->reader->keeps_frame_pointers(process)
                                      ? FRAME_POINTERS_KEPT
                                      : FRAME_POINTERS_UNSAFE;
    return process->frame_pointers == FRAME_POINTERS_KEPT;
}

CodeAddress *runtime_frame(RuntimeProcess *process, const Location *location) {
    StackTable *table = &process->jit->table;
    if (process->frames.count >= RUNTIME_FRAMES_MAX && !stack_table_find_location(table, location))
        return &process->jit->catch_all;
    const CodeFrame frame = {.location = stack_table_location(table, location)};
    CodeAddress *address = map_get(&process->frames, frame.location->index);
    if (!address) {
        const CodeAddress fresh = {process->jit, .known = true, .frame_count = 1,
                                   .frames = arena_copy(&table->arena, &frame, sizeof frame)};
        address = arena_copy(&table->arena, &fresh, sizeof fresh);
        map_put(&process->frames, frame.location->index, address);
    }
    return address;
}

void *runtime_refuse(RuntimeProcess *process, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(process->status->refusal, sizeof process->status->refusal, format, arguments);
    va_end(arguments);
    return NULL;
}

void runtime_find_symbols(const ElfImage *image, const char *const *names, size_t count,
                          uint64_t *addresses) {
    Symbols symbols = {0};
    elf_image_symbols(image, &symbols);
    elf_image_variables(image, &symbols);
    memset(addresses, 0, count * sizeof *addresses);
    for (size_t i = 0; i < symbols.count; i++) {
        const Symbol *symbol = &symbols.items[i];
        const size_t length = strnlen(symbol->name, symbol->name_length);
        for (size_t j = 0; j < count; j++)
            if (strlen(names[j]) == length && memcmp(names[j], symbol->name, length) == 0)
                addresses[j] = symbol->start;
    }
    symbols_free(&symbols);
}
