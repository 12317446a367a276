#include "symbols/elf/go_table.h"

#include "base/alloc.h"

enum {
    TEXT_PADDING_MAX = 64,
    WORD = sizeof(uint64_t),
    TREES_CHECKED = 32,
    /* These are the numbers that Go's runtime uses. */
    RUN_OF_INLINED_CALLS = 2,
    DATA_OF_INLINE_TREE = 3,
    FLAG_WRITES_STACK_POINTER = 2,
    MODULE_TEXT_WORD = 22,
};

/* What differs between versions. */
typedef struct GoLayout {
    uint32_t magic;
    uint8_t trailer_at;              /* Of a GoTrailer, from its GoDetails. */
    uint8_t call_size, call_name_at; /* Of an entry in an inline tree. */
    uint8_t module_data_word;        /* Where the runtime's moduledata has `gofunc`. */
} GoLayout;

static const GoLayout layouts[] = {
    {0xFFFFFFF0, 36, 20, 12, 38}, /* Go 1.18 and 1.19 */
    {0xFFFFFFF1, 40, 16, 4, 40},  /* Go 1.20 and later */
};

typedef struct {
    uint32_t magic;
    uint8_t zeros[2], quantum, pointer_size;
    uint64_t function_count, file_count, text;
    uint64_t names, units, files, values, functions; /* From the header. */
} GoHeader;

/* They are sorted, and one more gives the end of the last function. */
typedef struct {
    uint32_t start, details;
} GoEntry;

typedef struct {
    uint32_t start, name, arguments, deferred;
    uint32_t stack_sizes, file_numbers, lines; /* Each is a run of values. */
    uint32_t other_runs, unit;
} GoDetails;

/* The offsets of the other runs follow it, and then those of the function's data. */
typedef struct {
    uint8_t id, flags, unused, data_count;
} GoTrailer;

typedef struct {
    uint32_t name;
    uint32_t site; /* The offset in the function of an instruction that has the call's line. */
} GoCall;

typedef struct {
    GoDetails details;
    uint32_t size;
    uint8_t flags;
    uint32_t call_numbers; /* The run that gives each instruction's entry in `tree`. */
    Bytes tree;
} GoRecord;

static GoEntry entry_at(const GoTable *table, uint64_t index) {
    GoEntry entry;
    bytes_item(table->functions, 0, index, &entry, sizeof entry);
    return entry;
}

static bool read_record(const GoTable *table, uint64_t index, GoRecord *record) {
    const GoEntry entry = entry_at(table, index);
    const Bytes bytes = bytes_from(table->functions, entry.details);
    *record = (GoRecord){.size = entry_at(table, index + 1).start - entry.start};
    GoTrailer trailer;
    if (!bytes_item(bytes, 0, 0, &record->details, sizeof record->details) ||
        !bytes_item(bytes, table->layout->trailer_at, 0, &trailer, sizeof trailer))
        return false;
    record->flags = trailer.flags;
    const uint64_t offsets = table->layout->trailer_at + sizeof trailer;
    const uint64_t run_count = record->details.other_runs;
    uint32_t tree = 0;
    if (run_count > RUN_OF_INLINED_CALLS && trailer.data_count > DATA_OF_INLINE_TREE &&
        bytes_item(bytes, offsets, run_count + DATA_OF_INLINE_TREE, &tree, sizeof tree) &&
        tree != UINT32_MAX) {
        bytes_item(bytes, offsets, RUN_OF_INLINED_CALLS, &record->call_numbers, sizeof(uint32_t));
        record->tree = bytes_from(table->inline_trees, tree);
    }
    return true;
}

/* False unless the entry points to the start of a name, and into its function. */
static bool read_call(const GoTable *table, const GoRecord *record, uint64_t number, GoCall *call) {
    const GoLayout *layout = table->layout;
    char before = 0;
    return bytes_item(record->tree, number * layout->call_size + layout->call_name_at, 0, call,
                      sizeof *call) &&
           call->site < record->size &&
           bytes_item(table->names, call->name - 1ULL, 0, &before, 1) && !before;
}

/* The layout of moduledata can change while the table's magic number stays. */
static bool has_sound_trees(const GoTable *table) {
    GoRecord record;
    GoCall call;
    for (uint64_t i = 0, checked = 0; i < table->function_count && checked < TREES_CHECKED; i++) {
        if (!read_record(table, i, &record) || !record.call_numbers)
            continue;
        if (!read_call(table, &record, 0, &call))
            return false;
        checked++;
    }
    return true;
}

static Bytes relocations(const ElfImage *image) {
    const Bytes own = elf_image_section(image, ".rela");
    return own.size ? own : elf_image_section(image, ".rela.dyn");
}

/* In a position-independent program, a pointer may be only in the relocation that fills it in. */
static uint64_t pointer_at(const ElfImage *image, uint64_t address) {
    uint64_t pointer = 0;
    bytes_item(elf_image_bytes_at(image, address), 0, 0, &pointer, sizeof pointer);
    const Bytes table = relocations(image);
    Elf64_Rela relocation;
    for (size_t i = 0; !pointer && bytes_item(table, 0, i, &relocation, sizeof relocation); i++)
        if (relocation.r_offset == address)
            pointer = (uint64_t)relocation.r_addend;
    return pointer;
}

/* The runtime's moduledata starts with pointers to the header and the names. 0 if there is none. */
static uint64_t find_module(const ElfImage *image, uint64_t header, uint64_t names) {
    static const char *const sections[] = {".go.module", ".noptrdata"};
    const Bytes table = relocations(image);
    Elf64_Rela relocation;
    for (size_t i = 0; bytes_item(table, 0, i, &relocation, sizeof relocation); i++)
        if ((uint64_t)relocation.r_addend == header &&
            pointer_at(image, relocation.r_offset + WORD) == names)
            return relocation.r_offset;
    for (size_t i = 0; i < LENGTH(sections); i++) {
        const Bytes data = elf_image_section(image, sections[i]);
        uint64_t words[2];
        for (uint64_t at = 0; bytes_item(data, at, 0, words, sizeof words); at += WORD)
            if (words[0] == header && words[1] == names)
                return elf_image_section_address(image, sections[i]) + at;
    }
    return 0;
}

GoTable go_table_parse(const ElfImage *image) {
    const char *section =
        elf_image_section(image, ".gopclntab").size ? ".gopclntab" : ".data.rel.ro.gopclntab";
    const Bytes all = elf_image_section(image, section);
    GoHeader header;
    bytes_item(all, 0, 0, &header, sizeof header);
    const GoLayout *layout = NULL;
    for (size_t i = 0; i < LENGTH(layouts); i++)
        layout = layouts[i].magic == header.magic ? &layouts[i] : layout;
    if (!layout || header.pointer_size != WORD ||
        header.function_count > all.size / sizeof(GoEntry))
        return (GoTable){0};
    GoTable table = {header.text,
                     header.function_count,
                     header.quantum,
                     bytes_from(all, header.names),
                     bytes_from(all, header.units),
                     bytes_from(all, header.files),
                     bytes_from(all, header.values),
                     bytes_from(all, header.functions),
                     .layout = layout};
    const uint64_t address = elf_image_section_address(image, section);
    const uint64_t module = find_module(image, address, address + header.names);
    if (module) {
        table.inline_trees = elf_image_bytes_at(
            image, pointer_at(image, module + (uint64_t)layout->module_data_word * WORD));
        if (!has_sound_trees(&table))
            table.inline_trees = (Bytes){0};
    }
    if (module && !table.text)
        table.text = pointer_at(image, module + (uint64_t)MODULE_TEXT_WORD * WORD);
    /* Failing that, the start is that of .text, unless C code is there too. */
    const uint64_t others =
        elf_image_section(image, ".text").size - entry_at(&table, table.function_count).start;
    if (!table.text && others <= TEXT_PADDING_MAX)
        table.text = elf_image_section_address(image, ".text");
    return table.text ? table : (GoTable){0};
}

static uint32_t take_number(Bytes bytes, uint64_t *at) {
    uint32_t number = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
        bytes_item(bytes, (*at)++, 0, &byte, 1);
        number |= (uint32_t)(byte & 0x7F) << shift;
    }
    return number;
}

/* A run is pairs of a change in the value, with its sign in the lowest bit, and the length of code
 * for which the value then holds. -1 if the run does not reach `offset`. */
static int32_t value_at(const GoTable *table, uint32_t run, uint64_t offset) {
    uint32_t value = UINT32_MAX;
    uint64_t end = 0;
    for (uint64_t at = run; run;) {
        const uint32_t change = take_number(table->values, &at);
        if (!change && at != (uint64_t)run + 1)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)take_number(table->values, &at) * table->quantum;
        if (offset < end)
            return (int32_t)value;
    }
    return -1;
}

static SourceFrame frame_at(const GoTable *table, const GoDetails *details, uint32_t name,
                            uint64_t offset) {
    const int32_t file_number = value_at(table, details->file_numbers, offset);
    uint32_t file = 0;
    const bool has_file =
        file_number >= 0 &&
        bytes_item(table->units, 0, (uint64_t)details->unit + (uint64_t)file_number, &file,
                   sizeof file);
    return (SourceFrame){bytes_from(table->names, name),
                         has_file ? bytes_string(bytes_from(table->files, file)) : NULL,
                         value_at(table, details->lines, offset)};
}

/* Each call leads to its caller, which has a lower number, so the frames are found from the inside
 * out. If the tree is damaged or too deep, the function stands alone. */
static size_t find_frames(const GoTable *table, const GoRecord *record, uint64_t offset,
                          SourceFrame frames[INLINE_DEPTH_MAX]) {
    size_t first = INLINE_DEPTH_MAX;
    uint64_t site = offset;
    int32_t number = value_at(table, record->call_numbers, site);
    GoCall call;
    for (int32_t inner = INT32_MAX; number >= 0 && number < inner && first > 1 &&
                                    read_call(table, record, (uint64_t)number, &call);) {
        frames[--first] = frame_at(table, &record->details, call.name, site);
        site = call.site;
        inner = number;
        number = value_at(table, record->call_numbers, site);
    }
    frames[0] = frame_at(table, &record->details, record->details.name, site);
    if (number >= 0) {
        frames[0].file = NULL;
        return 1;
    }
    memmove(frames + 1, frames + first, (INLINE_DEPTH_MAX - first) * sizeof *frames);
    return 1 + INLINE_DEPTH_MAX - first;
}

bool go_table_find(const GoTable *table, uint64_t address, GoFunction *found) {
    const uint64_t offset = address - table->text;
    uint64_t low = 0;
    for (uint64_t high = table->function_count; low + 1 < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (entry_at(table, middle).start <= offset)
            low = middle;
        else
            high = middle;
    }
    const GoEntry entry = entry_at(table, low);
    GoRecord record;
    if (offset < entry.start || offset >= entry_at(table, low + 1).start ||
        !read_record(table, low, &record))
        return false;
    const uint64_t within = offset - entry.start;
    found->start = table->text + entry.start;
    found->frame_count = find_frames(table, &record, within, found->frames);
    found->frameless = value_at(table, record.details.stack_sizes, within) == 0;
    found->switches_stacks = record.flags & FLAG_WRITES_STACK_POINTER;
    return true;
}
