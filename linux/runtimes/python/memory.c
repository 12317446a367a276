#include "runtimes/python/memory.h"

#include "base/alloc.h"
#include "runtimes/python/walk.bpf.h"

enum { BLOCK_SIZE = 512, BLOCKS = 16, TEXT_MAX = 256, LINE_TABLE_MAX = 1 << 20 };

/* The blocks that were last read, so that neighbouring members take one system call. */
typedef struct {
    const RuntimeProcess *process;
    uint64_t starts[BLOCKS]; /* 0 for an empty one. */
    char bytes[BLOCKS][BLOCK_SIZE];
} BlockCache;

static void clear_blocks(BlockCache *cache, const RuntimeProcess *process) {
    cache->process = process;
    memset(cache->starts, 0, sizeof cache->starts);
}

static uint64_t read_number(void *source, uint64_t address, uint32_t size) {
    BlockCache *cache = source;
    const uint64_t start = address - address % BLOCK_SIZE;
    const size_t index = address / BLOCK_SIZE % BLOCKS;
    uint64_t number = 0;
    if (!start || address % size)
        return 0;
    if (cache->starts[index] != start)
        cache->starts[index] =
            runtime_read(cache->process, start, cache->bytes[index], BLOCK_SIZE) ? start : 0;
    if (cache->starts[index])
        memcpy(&number, cache->bytes[index] + address % BLOCK_SIZE, size);
    return number;
}

/* The C libraries keep a thread's pthread_t at the top of its stack. */
static void read_once(const RuntimeProcess *process, const PythonTarget *target,
                      uint64_t stack_pointer, bool is_first, PythonStack *stack) {
    BlockCache cache;
    clear_blocks(&cache, process);
    const uint64_t frame =
        python_find_frame(read_number, &cache, target, stack_pointer ? stack_pointer : UINT64_MAX,
                          UINT64_MAX, is_first);
    python_walk(read_number, &cache, target, frame, stack);
}

void python_read_stack(const RuntimeProcess *process, const PythonTarget *target,
                       uint64_t stack_pointer, bool is_first, PythonStack *stack) {
    PythonStack again;
    read_once(process, target, stack_pointer, is_first, stack);
    read_once(process, target, stack_pointer, is_first, &again);
    uint16_t agreed = 0; /* From the outermost. */
    while (agreed < stack->count && agreed < again.count) {
        const PythonFrame *one = &stack->frames[stack->count - 1 - agreed];
        const PythonFrame *other = &again.frames[again.count - 1 - agreed];
        if (one->code != other->code || one->fingerprint != other->fingerprint ||
            one->entry != other->entry)
            break;
        agreed++;
        if (one->offset != other->offset)
            break;
    }
    if (stack->outcome == again.outcome && agreed == stack->count && agreed == again.count)
        return;
    const bool has_outer_part = stack->outcome == PYTHON_WHOLE && again.outcome == PYTHON_WHOLE;
    memmove(stack->frames, stack->frames + stack->count - agreed, agreed * sizeof *stack->frames);
    stack->count = agreed;
    stack->outcome = has_outer_part && agreed ? PYTHON_CHANGING : PYTHON_UNREADABLE;
}

static void add_utf8(Buffer *out, uint32_t character) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    if (!character || character > 0x10FFFF || character >> 11 == 0xD800 >> 11)
        character = 0xFFFD;
    const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    char bytes[4] = {(char)(leads[more] | character >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (more - i) & 0x3F));
    buffer_append(out, bytes, (size_t)more + 1);
}

/* Of a longer text it takes the end, which is what tells names and paths apart. */
static bool read_text(BlockCache *cache, const PythonLayout *layout, uint64_t object, Buffer *out) {
    enum { STATE_OFFSET = 32, COMPACT = 1 << 5, ASCII = 1 << 6 };
    const uint64_t length = read_number(cache, object + PYTHON_SIZE_OFFSET, 8);
    const uint64_t state = read_number(cache, object + STATE_OFFSET, 1);
    const uint32_t width = state >> 2 & 7;
    if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4) || length > INT32_MAX)
        return false;
    const uint64_t text = object + (state & ASCII ? layout->ascii_text : layout->wide_text);
    for (uint64_t i = length > TEXT_MAX ? length - TEXT_MAX : 0; i < length; i++)
        add_utf8(out, (uint32_t)read_number(cache, text + i * width, width));
    return true;
}

static bool read_bytes(BlockCache *cache, uint64_t object, Buffer *out) {
    enum { DATA_OFFSET = 32 };
    const uint64_t size = read_number(cache, object + PYTHON_SIZE_OFFSET, 8);
    if (size > LINE_TABLE_MAX)
        return false;
    *out = (Buffer){alloc_array((size_t)size + 1, 1), (size_t)size, (size_t)size + 1};
    return runtime_read(cache->process, object + DATA_OFFSET, out->data, out->length);
}

/* Freeing an object leaves 0 or a pointer in place of its reference count. An immortal object has
 * flags above the bits of a pointer. */
static bool is_alive(BlockCache *cache, const PythonTarget *target, const PythonFrame *frame) {
    const uint64_t references = read_number(cache, frame->code, 8);
    return references && (references >> 33 == 0 || references >> 48 != 0) &&
           python_fingerprint(read_number, cache, target, frame->code) == frame->fingerprint;
}

bool python_read_code(const RuntimeProcess *process, const PythonTarget *target,
                      const PythonFrame *frame, PythonCode *code) {
    const PythonLayout *layout = &target->layout;
    BlockCache cache;
    clear_blocks(&cache, process);
    if (!is_alive(&cache, target, frame))
        return false;
    const uint64_t name = read_number(&cache, frame->code + layout->code_name, 8);
    const uint64_t file = read_number(&cache, frame->code + layout->code_file, 8);
    const uint64_t lines = read_number(&cache, frame->code + layout->code_lines, 8);
    code->fingerprint = frame->fingerprint;
    code->first_line = (int32_t)read_number(&cache, frame->code + layout->code_first_line, 4);
    const bool read = read_text(&cache, layout, name, &code->name) &&
                      read_text(&cache, layout, file, &code->file) &&
                      read_bytes(&cache, lines, &code->lines);
    clear_blocks(&cache, process);
    return read && is_alive(&cache, target, frame);
}

void python_code_free(PythonCode *code) {
    buffer_free(&code->name);
    buffer_free(&code->file);
    buffer_free(&code->lines);
}

/* 3.9 and 3.10 have pairs of a length in bytes and a change of line. In 3.9 the change comes after
 * those bytes, and in 3.10 before them. */
static int64_t change_by_pairs(const uint8_t *table, size_t size, uint32_t minor, int32_t offset) {
    enum { NO_LINE = 0x80 };
    int64_t change = 0;
    int64_t end = 0;
    for (size_t i = 0; i + 1 < size && end <= offset; i += 2) {
        end += table[i];
        if (minor == 9 ? end <= offset : table[i + 1] != NO_LINE)
            change += (int8_t)table[i + 1];
    }
    return change;
}

/* Six bits in each byte from the lowest, with the sign in the lowest of all. */
static int64_t signed_varint(const uint8_t *bytes, size_t size) {
    enum { MORE = 64, BYTES_MAX = 5 };
    int64_t value = 0;
    for (size_t i = 0; i < size && i < BYTES_MAX && (!i || bytes[i - 1] & MORE); i++)
        value |= (int64_t)(bytes[i] % MORE) << 6 * i;
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11 an entry starts with the only byte whose top bit is set. That holds its form, and how
 * many two-byte instructions it covers. */
static int64_t change_by_entries(const uint8_t *table, size_t size, int32_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    int64_t change = 0;
    int64_t end = 0;
    for (size_t i = 0; i < size && end <= offset; i++) {
        if (table[i] < 0x80)
            continue;
        const int form = table[i] >> 3 & 15;
        end += (int64_t)2 * (table[i] % 8 + 1);
        if (form == NO_COLUMNS || form == LONG_FORM)
            change += signed_varint(table + i + 1, size - i - 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            change += form - SAME_LINE;
    }
    return change;
}

int32_t python_code_line(const PythonCode *code, uint32_t minor, int32_t offset) {
    const uint8_t *table = (const uint8_t *)code->lines.data;
    const size_t size = code->lines.length;
    const int64_t line =
        code->first_line + (minor >= 11 ? change_by_entries(table, size, offset)
                                        : change_by_pairs(table, size, minor, offset));
    return line > 0 && line <= INT32_MAX ? (int32_t)line : code->first_line;
}
