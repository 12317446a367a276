#include "runtimes/jvm/layout.h"

#include "base/alloc.h"

enum { WORD = sizeof(uint64_t), ENTRIES_MAX = 4096, NAME_SIZE = 64, PAGE = 4096 };

static const JvmVersion versions[] = {
    {17, .number_bias = 0},
    {21, .number_bias = 1},
    {25, .number_bias = 1, .compact_blobs = true, .separate_calls = true},
};

/* A row without a member stands for the size of its type. A row applies to the versions from
 * `since` and before `until`, where those are given. */
static const struct {
    JvmItem item;
    const char *type, *member;
    uint32_t since, until;
} wanted[] = {
    {JVM_MAJOR_VERSION, "Abstract_VM_Version", .member = "_vm_major_version"},
    {JVM_FLAGS, "JVMFlag", .member = "flags"},
    {JVM_FLAG_COUNT, "JVMFlag", .member = "numFlags"},
    {JVM_FLAG_SIZE, "JVMFlag", .member = ""},
    {JVM_FLAG_NAME, "JVMFlag", .member = "_name"},
    {JVM_FLAG_VALUE, "JVMFlag", .member = "_addr"},
    {JVM_CALL_STUB_RETURN, "StubRoutines", .member = "_call_stub_return_address"},
    {JVM_INTERPRETER, "AbstractInterpreter", .member = "_code"},
    {JVM_QUEUE_BUFFER, "StubQueue", .member = "_stub_buffer"},
    {JVM_QUEUE_END, "StubQueue", .member = "_queue_end"},
    {JVM_CODELET_SIZE, "InterpreterCodelet", .member = "_size"},
    {JVM_CODELET_NAME, "InterpreterCodelet", .member = "_description"},
    {JVM_HEAPS, "CodeCache", .member = "_heaps"},
    {JVM_ARRAY_LENGTH, "GrowableArrayBase", .member = "_len"},
    {JVM_ARRAY_DATA, "GrowableArray<int>", .member = "_data"},
    {JVM_HEAP_MEMORY, "CodeHeap", .member = "_memory"},
    {JVM_HEAP_SEGMENT_MAP, "CodeHeap", .member = "_segmap"},
    {JVM_HEAP_SEGMENT_SHIFT, "CodeHeap", .member = "_log2_segment_size"},
    {JVM_SPACE_START, "VirtualSpace", .member = "_low_boundary"},
    {JVM_SPACE_END, "VirtualSpace", .member = "_high_boundary"},
    {JVM_BLOCK_HEADER_SIZE, "HeapBlock", .member = ""},
    {JVM_BLOCK_USED, "HeapBlock::Header", .member = "_used"},
    {JVM_BLOB_NAME, "CodeBlob", .member = "_name"},
    {JVM_BLOB_SIZE, "CodeBlob", .member = "_size"},
    {JVM_BLOB_CODE, "CodeBlob", "_code_begin", .until = 25},
    {JVM_BLOB_CODE, "CodeBlob", "_code_offset", .since = 25},
    {JVM_BLOB_FRAME_COMPLETE, "CodeBlob", .member = "_frame_complete_offset"},
    {JVM_BLOB_FRAME_WORDS, "CodeBlob", .member = "_frame_size"},
    {JVM_BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size", .since = 25},
    {JVM_NMETHOD_METHOD, "CompiledMethod", "_method", .until = 25},
    {JVM_NMETHOD_METHOD, "nmethod", "_method", .since = 25},
    {JVM_NMETHOD_ID, "nmethod", .member = "_compile_id"},
    {JVM_NMETHOD_STUBS, "nmethod", .member = "_stub_offset"},
    {JVM_NMETHOD_OSR_ENTRY, "nmethod", .member = "_osr_entry_point"},
    {JVM_NMETHOD_DEOPT_HANDLER, "CompiledMethod", "_deopt_handler_begin", .until = 25},
    {JVM_NMETHOD_DEOPT_HANDLER, "nmethod", "_deopt_handler_offset", .since = 25},
    {JVM_NMETHOD_DEOPT_HANDLE_HANDLER, "CompiledMethod", "_deopt_mh_handler_begin", .until = 25},
    {JVM_NMETHOD_DEOPT_HANDLE_HANDLER, "nmethod", "_deopt_mh_handler_offset", .since = 25},
    {JVM_NMETHOD_ORIGINAL_PC, "nmethod", .member = "_orig_pc_offset"},
    {JVM_NMETHOD_METADATA, "nmethod", "_metadata_offset", .until = 25},
    {JVM_NMETHOD_METADATA, "CodeBlob", "_mutable_data", .since = 25},
    {JVM_NMETHOD_DEBUG_DATA, "nmethod", "_immutable_data", .since = 25},
    {JVM_NMETHOD_PCS, "nmethod", .member = "_scopes_pcs_offset"},
    {JVM_NMETHOD_PCS_END, "nmethod", "_dependencies_offset", .until = 25},
    {JVM_NMETHOD_PCS_END, "nmethod", "_scopes_data_offset", .since = 25},
    {JVM_NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin", .until = 25},
    {JVM_NMETHOD_SCOPES, "nmethod", "_scopes_data_offset", .since = 25},
    {JVM_PC_SIZE, "PcDesc", .member = ""},
    {JVM_PC_OFFSET, "PcDesc", .member = "_pc_offset"},
    {JVM_PC_SCOPE, "PcDesc", .member = "_scope_decode_offset"},
    {JVM_METHOD_CONSTANT_PART, "Method", .member = "_constMethod"},
    {JVM_CONSTANT_PART_SIZE, "ConstMethod", .member = ""},
    {JVM_CONSTANT_PART_WORDS, "ConstMethod", .member = "_constMethod_size"},
    {JVM_CONSTANT_PART_POOL, "ConstMethod", .member = "_constants"},
    {JVM_CONSTANT_PART_FLAGS, "ConstMethod", "_flags", .until = 21},
    {JVM_CONSTANT_PART_FLAGS, "ConstMethod", "_flags._flags", .since = 21},
    {JVM_CONSTANT_PART_CODE_SIZE, "ConstMethod", .member = "_code_size"},
    {JVM_CONSTANT_PART_NAME, "ConstMethod", .member = "_name_index"},
    {JVM_CONSTANT_PART_SIGNATURE, "ConstMethod", .member = "_signature_index"},
    {JVM_POOL_SIZE, "ConstantPool", .member = ""},
    {JVM_POOL_CLASS, "ConstantPool", .member = "_pool_holder"},
    {JVM_POOL_SOURCE_FILE, "ConstantPool", .member = "_source_file_name_index"},
    {JVM_POOL_CACHE, "ConstantPool", .member = "_cache"},
    {JVM_CACHE_CALL_ARRAY, "ConstantPoolCache", "_resolved_method_entries", .since = 25},
    {JVM_CALLS_START, "ConstantPoolCache", "", .until = 25},
    {JVM_CALLS_START, "Array<ResolvedMethodEntry>", "_data[0]", .since = 25},
    {JVM_CALL_SIZE, "ConstantPoolCacheEntry", "", .until = 25},
    {JVM_CALL_SIZE, "ResolvedMethodEntry", "", .since = 25},
    {JVM_CALL_POOL_INDEX, "ConstantPoolCacheEntry", "_indices", .until = 25},
    {JVM_CALL_POOL_INDEX, "ResolvedMethodEntry", "_cpool_index", .since = 25},
    {JVM_CLASS_NAME, "Klass", .member = "_name"},
    {JVM_TEXT_LENGTH, "Symbol", .member = "_length"},
    {JVM_TEXT_BODY, "Symbol", .member = "_body"},
};

/* What the tables gave for each row of `wanted`. */
typedef struct {
    uint64_t values[LENGTH(wanted)];
    bool found[LENGTH(wanted)];
} JvmFindings;

void jvm_describe(const ElfImage *image, Buffer *out) {
    static const char *const names[JVM_SYMBOL_COUNT] = {
        [JVM_FIELD_TABLE] = "gHotSpotVMStructs",
        [JVM_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
        [JVM_FIELD_TYPE_AT] = "gHotSpotVMStructEntryTypeNameOffset",
        [JVM_FIELD_NAME_AT] = "gHotSpotVMStructEntryFieldNameOffset",
        [JVM_FIELD_IS_STATIC_AT] = "gHotSpotVMStructEntryIsStaticOffset",
        [JVM_FIELD_OFFSET_AT] = "gHotSpotVMStructEntryOffsetOffset",
        [JVM_FIELD_ADDRESS_AT] = "gHotSpotVMStructEntryAddressOffset",
        [JVM_TYPE_TABLE] = "gHotSpotVMTypes",
        [JVM_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
        [JVM_TYPE_NAME_AT] = "gHotSpotVMTypeEntryTypeNameOffset",
        [JVM_TYPE_SIZE_AT] = "gHotSpotVMTypeEntrySizeOffset",
    };
    JvmFile file = {.machine = image->wide ? image->machine : EM_NONE};
    runtime_find_symbols(image, names, JVM_SYMBOL_COUNT, file.symbols);
    for (size_t i = 0; i < JVM_SYMBOL_COUNT; i++)
        if (!file.symbols[i])
            return;
    buffer_append(out, (const char *)&file, sizeof file);
}

/* NULL if it is not supported. */
static const JvmVersion *find_version(uint32_t major) {
    for (size_t i = 0; i < LENGTH(versions); i++)
        if (versions[i].major == major)
            return &versions[i];
    return NULL;
}

uint64_t jvm_read_number(const RuntimeProcess *process, uint64_t address, size_t size) {
    uint64_t number = 0;
    return runtime_read(process, address, &number, size) ? number : 0;
}

void jvm_read_string(const RuntimeProcess *process, uint64_t address, char *out, size_t size) {
    /* The string may end just before memory that is not mapped. */
    const size_t in_page = PAGE - address % PAGE;
    size_t length = size - 1;
    if (!runtime_read(process, address, out, length))
        length = in_page < length && runtime_read(process, address, out, in_page) ? in_page : 0;
    out[length] = '\0';
}

static void read_name(const RuntimeProcess *process, uint64_t pointer, char name[NAME_SIZE]) {
    jvm_read_string(process, jvm_read_number(process, pointer, WORD), name, NAME_SIZE);
}

static void note(JvmFindings *findings, const char *type, const char *member, uint64_t value) {
    for (size_t i = 0; i < LENGTH(wanted); i++)
        if (*wanted[i].type == *type && strcmp(wanted[i].member, member) == 0 &&
            strcmp(wanted[i].type, type) == 0) {
            findings->values[i] = value;
            findings->found[i] = true;
        }
}

/* Each table ends with an entry that has no type. */
static void read_members(const RuntimeProcess *process, const uint64_t *table,
                         JvmFindings *findings) {
    for (uint64_t i = 0; i < ENTRIES_MAX; i++) {
        const uint64_t entry = table[JVM_FIELD_TABLE] + i * table[JVM_FIELD_STRIDE];
        char type[NAME_SIZE];
        char member[NAME_SIZE];
        read_name(process, entry + table[JVM_FIELD_TYPE_AT], type);
        read_name(process, entry + table[JVM_FIELD_NAME_AT], member);
        if (!*type || !*member)
            return;
        const bool is_static =
            jvm_read_number(process, entry + table[JVM_FIELD_IS_STATIC_AT], sizeof(int32_t));
        const uint64_t value_at = table[is_static ? JVM_FIELD_ADDRESS_AT : JVM_FIELD_OFFSET_AT];
        note(findings, type, member, jvm_read_number(process, entry + value_at, WORD));
    }
}

static void read_sizes(const RuntimeProcess *process, const uint64_t *table,
                       JvmFindings *findings) {
    for (uint64_t i = 0; i < ENTRIES_MAX; i++) {
        const uint64_t entry = table[JVM_TYPE_TABLE] + i * table[JVM_TYPE_STRIDE];
        char type[NAME_SIZE];
        read_name(process, entry + table[JVM_TYPE_NAME_AT], type);
        if (!*type)
            return;
        note(findings, type, "", jvm_read_number(process, entry + table[JVM_TYPE_SIZE_AT], WORD));
    }
}

static JvmFlag find_flag(const RuntimeProcess *process, const uint64_t *items, const char *flag) {
    const uint64_t flags = jvm_read_number(process, items[JVM_FLAGS], WORD);
    const uint64_t count = jvm_read_number(process, items[JVM_FLAG_COUNT], WORD);
    for (uint64_t i = 0; i < count && i < ENTRIES_MAX; i++) {
        const uint64_t entry = flags + i * items[JVM_FLAG_SIZE];
        char name[NAME_SIZE];
        read_name(process, entry + items[JVM_FLAG_NAME], name);
        if (strcmp(name, flag) != 0)
            continue;
        const uint64_t value = jvm_read_number(process, entry + items[JVM_FLAG_VALUE], WORD);
        return jvm_read_number(process, value, 1) ? JVM_FLAG_ON : JVM_FLAG_OFF;
    }
    return JVM_FLAG_UNKNOWN;
}

/* `findings` starts zeroed. False if there are no tables to read. */
static bool read_tables(const RuntimeProcess *process, const JvmFile *file, uint64_t bias,
                        JvmFindings *findings) {
    uint64_t table[JVM_SYMBOL_COUNT];
    for (size_t i = 0; i < JVM_SYMBOL_COUNT; i++)
        table[i] = jvm_read_number(process, bias + file->symbols[i], WORD);
    if (!table[JVM_FIELD_STRIDE] || !table[JVM_TYPE_STRIDE])
        return false;
    read_members(process, table, findings);
    read_sizes(process, table, findings);
    return true;
}

JvmFlag jvm_read_flag(const RuntimeProcess *process, const JvmFile *file, uint64_t bias,
                      const char *flag) {
    JvmFindings findings = {0};
    uint64_t items[JVM_ITEM_COUNT] = {0};
    if (!read_tables(process, file, bias, &findings))
        return JVM_FLAG_UNKNOWN;
    for (size_t i = 0; i < LENGTH(wanted); i++) {
        if (wanted[i].item < JVM_FLAGS || wanted[i].item > JVM_FLAG_VALUE)
            continue;
        if (!findings.found[i])
            return JVM_FLAG_UNKNOWN;
        items[wanted[i].item] = findings.values[i];
    }
    return find_flag(process, items, flag);
}

JvmLayoutResult jvm_read_layout(const RuntimeProcess *process, const JvmFile *file, uint64_t bias,
                                JvmLayout *layout) {
    *layout = (JvmLayout){0};
    JvmFindings findings = {0};
    if (!read_tables(process, file, bias, &findings))
        return JVM_LAYOUT_INCOMPLETE;

    /* The first row is that of the version. */
    const uint32_t major = (uint32_t)jvm_read_number(process, findings.values[0], sizeof major);
    const JvmVersion *version = find_version(major);
    layout->version.major = major;
    if (!version)
        return major ? JVM_LAYOUT_UNKNOWN_VERSION : JVM_LAYOUT_INCOMPLETE;
    layout->version = *version;
    for (size_t i = 0; i < LENGTH(wanted); i++) {
        if (major < wanted[i].since || (wanted[i].until && major >= wanted[i].until))
            continue;
        if (!findings.found[i])
            return JVM_LAYOUT_INCOMPLETE;
        layout->items[wanted[i].item] = findings.values[i];
    }
    layout->describes_all_code =
        find_flag(process, layout->items, "DebugNonSafepoints") == JVM_FLAG_ON;
    return JVM_LAYOUT_READ;
}
