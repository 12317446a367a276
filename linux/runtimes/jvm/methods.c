#include "runtimes/jvm/methods.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtimes/jvm/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WORD = sizeof(uint64_t),
    TEXT_SIZE = 512,
    LINES_SIZE_MAX = 1 << 16,
    HAS_LINES = 1, /* A flag of the method. */
    CACHE_BYTES_MAX = 16 << 20,
    BYTES_PER_PLACE = 96,
};

static const double kept_seconds = 1;

/* Reads one of the JVM's interned strings, and cuts it to fit. */
static bool read_text(const JvmTarget *target, uint64_t symbol, char text[TEXT_SIZE]) {
    const size_t whole = jvm_member(target, symbol, JVM_TEXT_LENGTH, sizeof(uint16_t));
    const size_t length = whole < TEXT_SIZE ? whole : TEXT_SIZE - 1;
    const bool read =
        length &&
        runtime_read(target->process, symbol + target->layout.items[JVM_TEXT_BODY], text, length);
    text[read ? length : 0] = '\0';
    return *text;
}

static uint64_t pool_entry(const JvmTarget *target, uint64_t pool, uint16_t index) {
    const uint64_t slot = pool + target->layout.items[JVM_POOL_SIZE] + (uint64_t)index * WORD;
    return index ? jvm_read_number(target->process, slot, WORD) : 0;
}

/* Reads the string of a constant pool whose index is in a member of `holder`. */
static bool read_constant(const JvmTarget *target, uint64_t pool, uint64_t holder, JvmItem member,
                          char text[TEXT_SIZE]) {
    const uint16_t index = (uint16_t)jvm_member(target, holder, member, sizeof index);
    return read_text(target, pool_entry(target, pool, index), text);
}

static JvmSelector make_selector(const char *name, const char *signature) {
    return (JvmSelector)(map_hash_text(name) * 31 + map_hash_text(signature)) | 1;
}

/* The name of a hidden class, such as a lambda's, ends in an address that differs in each run. */
static void tidy_class_name(char *name) {
    char *address = strstr(name, "+0x");
    if (address)
        *address = '\0';
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
}

static JvmMethod *read_method(const JvmTarget *target, uint64_t address) {
    const uint64_t constant = jvm_pointer(target, address, JVM_METHOD_CONSTANT_PART);
    const uint64_t pool = jvm_pointer(target, constant, JVM_CONSTANT_PART_POOL);
    const uint64_t holder = jvm_pointer(target, pool, JVM_POOL_CLASS);
    char class_name[TEXT_SIZE];
    char name[TEXT_SIZE];
    char signature[TEXT_SIZE];
    char file[TEXT_SIZE];
    if (!read_text(target, jvm_pointer(target, holder, JVM_CLASS_NAME), class_name) ||
        !read_constant(target, pool, constant, JVM_CONSTANT_PART_NAME, name) ||
        !read_constant(target, pool, constant, JVM_CONSTANT_PART_SIGNATURE, signature) ||
        *signature != '(')
        return NULL;
    tidy_class_name(class_name);
    read_constant(target, pool, pool, JVM_POOL_SOURCE_FILE, file);
    JvmMethod method = {
        alloc_format("%s.%s", class_name, name),
        alloc_string(file),
        (uint32_t)map_hash_text(class_name) + make_selector(name, signature),
        make_selector(name, signature),
        pool,
        .code = constant + target->layout.items[JVM_CONSTANT_PART_SIZE],
        .code_size = jvm_member(target, constant, JVM_CONSTANT_PART_CODE_SIZE, sizeof(uint16_t)),
    };
    if (*file && jvm_member(target, constant, JVM_CONSTANT_PART_FLAGS, 1) & HAS_LINES) {
        const uint64_t words = jvm_member(target, constant, JVM_CONSTANT_PART_WORDS, 4);
        const uint64_t rest = constant + words * WORD - (method.code + method.code_size);
        method.lines_size = rest < LINES_SIZE_MAX ? rest : LINES_SIZE_MAX;
    }
    return alloc_copy(&method, 1, sizeof method);
}

JvmMethod *jvm_method(JvmMethods *methods, uint64_t address) {
    JvmMethod *method = map_get(&methods->by_address, address);
    if (!method && (method = read_method(methods->target, address))) {
        map_put(&methods->by_address, address, method);
        methods->bytes += sizeof *method + strlen(method->name) + strlen(method->file);
    }
    return method;
}

/* The table holds steps of the index and the line, not always in order, and ends with a zero. A
 * small step is one byte. Returns 0 if no entry starts at or before `index`. */
static int64_t find_line(const JvmTarget *target, const JvmMethod *method, int32_t index) {
    enum { LONG_STEP = 0xFF, LINE_BITS = 3 };
    JvmStream stream = jvm_stream(target, method->code + method->code_size, method->lines_size);
    int64_t start = 0;
    int64_t line = 0;
    int64_t best_start = 0;
    int64_t best_line = 0;
    for (uint8_t step = jvm_stream_byte(&stream); step; step = jvm_stream_byte(&stream)) {
        start += step == LONG_STEP ? jvm_stream_signed(&stream) : step >> LINE_BITS;
        line += step == LONG_STEP ? jvm_stream_signed(&stream) : step % (1 << LINE_BITS);
        if (start <= index && start >= best_start) {
            best_start = start;
            best_line = line;
        }
    }
    return stream.failed ? 0 : best_line;
}

/* The JVM has replaced the operand of each call by the number of a record, which leads back to the
 * constant pool. The entry there has the index of another, with those of a name and a signature. */
static JvmSelector find_callee(const JvmTarget *target, const JvmMethod *method, int32_t index) {
    enum { INVOKE_VIRTUAL = 182, INVOKE_INTERFACE = 185, INDEX_BITS = 16 };
    const uint64_t *items = target->layout.items;
    const uint64_t instruction =
        jvm_read_number(target->process, method->code + (uint64_t)index, 3);
    if ((uint8_t)instruction < INVOKE_VIRTUAL || (uint8_t)instruction > INVOKE_INTERFACE)
        return JVM_ANY_SELECTOR;
    uint64_t calls = jvm_pointer(target, method->pool, JVM_POOL_CACHE);
    if (target->layout.version.separate_calls)
        calls = jvm_pointer(target, calls, JVM_CACHE_CALL_ARRAY);
    const uint64_t call =
        calls + items[JVM_CALLS_START] + (instruction >> 8) * items[JVM_CALL_SIZE];
    const uint16_t at = (uint16_t)jvm_member(target, call, JVM_CALL_POOL_INDEX, sizeof at);
    const uint64_t reference = pool_entry(target, method->pool, at);
    const uint64_t pair = pool_entry(target, method->pool, (uint16_t)(reference >> INDEX_BITS));
    char name[TEXT_SIZE];
    char signature[TEXT_SIZE];
    /* The methods through which method handles are called jump to their targets. */
    if (!read_text(target, pool_entry(target, method->pool, (uint16_t)pair), name) ||
        !read_text(target, pool_entry(target, method->pool, (uint16_t)(pair >> INDEX_BITS)),
                   signature) ||
        text_starts_with(name, "linkTo") || strcmp(name, "invokeBasic") == 0)
        return JVM_ANY_SELECTOR;
    return make_selector(name, signature);
}

JvmPlace jvm_method_place(JvmMethods *methods, JvmMethod *method, int32_t index) {
    const JvmPlace *known = map_get(&method->places, (uint32_t)index);
    if (known)
        return *known;
    const int64_t line = index < 0 ? 0 : find_line(methods->target, method, index);
    char *source = line > 0 ? alloc_format("%s:%" PRId64, method->file, line) : NULL;
    const Location location = {method->name, OBJECT_JAVA, source ? source : "",
                               .start = method->identity};
    const JvmPlace place = {runtime_frame(methods->target->process, &location),
                            index < 0 ? JVM_ANY_SELECTOR
                                      : find_callee(methods->target, method, index)};
    free(source);
    map_put(&method->places, (uint32_t)index, alloc_copy(&place, 1, sizeof place));
    methods->bytes += BYTES_PER_PLACE;
    return place;
}

void jvm_methods_free(JvmMethods *methods) {
    for (size_t i = 0; i < methods->by_address.capacity; i++) {
        JvmMethod *method = methods->by_address.slots[i].value;
        if (!method)
            continue;
        free(method->name);
        free(method->file);
        map_free_values(&method->places);
    }
    map_free_values(&methods->by_address);
    methods->bytes = 0;
}

void jvm_methods_expire(JvmMethods *methods, double now) {
    const bool full = methods->bytes > CACHE_BYTES_MAX;
    if (!full && now - methods->checked_at < kept_seconds)
        return;
    /* The last samples of a JVM that has ended can be named only from what was read before. */
    if (full || jvm_member(methods->target, 0, JVM_MAJOR_VERSION, sizeof(int32_t)))
        jvm_methods_free(methods);
    methods->checked_at = now;
}
