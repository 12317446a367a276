#include "symbols/kernel_symbols.h"

#include "base/alloc.h"
#include "base/search.h"
#include "base/text.h"
#include "symbols/text_formats.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK = 64 << 10, KALLSYMS_MAX = 256 << 20 };

typedef struct KernelFunction {
    uint64_t start;
    uint32_t name; /* Its offset in `names`. */
    uint32_t rank;
} KernelFunction;

/* Some kernels have a second symbol for the padding before each function, which never runs. */
static void add_lines(KernelSymbols *table, const char *lines) {
    Symbols symbols = {0};
    kallsyms_parse(lines, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const Symbol *symbol = &symbols.items[i];
        if (text_starts_with(symbol->name, "__pfx_"))
            continue;
        RESERVE(table->functions, table->capacity, table->count + 1);
        table->functions[table->count++] =
            (KernelFunction){symbol->start, (uint32_t)table->names.length, symbol->rank};
        buffer_append(&table->names, symbol->name, symbol->name_length);
        buffer_append(&table->names, "", 1);
    }
    symbols_free(&symbols);
}

static int compare_functions(const void *a, const void *b) {
    const KernelFunction *left = a;
    const KernelFunction *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

/* The text is several times the size of the table, so it is parsed a piece at a time. */
static void read_table(KernelSymbols *table) {
    table->read = true;
    const int file = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    Buffer text = {0};
    ssize_t got = 0;
    for (size_t total = 0;
         total < KALLSYMS_MAX && (got = read(file, buffer_room(&text, CHUNK), CHUNK)) > 0;
         total += (size_t)got) {
        buffer_truncate(&text, text.length + (size_t)got);
        char *last = memrchr(text.data, '\n', text.length);
        if (!last)
            continue;
        *last++ = 0;
        add_lines(table, text.data);
        const size_t rest = text.length - (size_t)(last - text.data);
        memmove(text.data, last, rest);
        buffer_truncate(&text, rest);
    }
    close(file);
    buffer_free(&text);
    if (table->count)
        qsort(table->functions, table->count, sizeof(KernelFunction), compare_functions);
}

static bool starts_by(const void *function, const void *address) {
    return ((const KernelFunction *)function)->start <= *(const uint64_t *)address;
}

bool kernel_symbols_find(KernelSymbols *table, uint64_t address, Symbol *found) {
    if (!table->read)
        read_table(table);
    const size_t after =
        search_place(table->functions, table->count, sizeof(KernelFunction), starts_by, &address);
    if (!after || address - table->functions[after - 1].start >= KERNEL_FUNCTION_SIZE_MAX)
        return false;
    const KernelFunction *function = &table->functions[after - 1];
    const char *name = table->names.data + function->name;
    *found =
        (Symbol){.start = function->start, .name = name, .name_length = (uint32_t)strlen(name)};
    return true;
}
