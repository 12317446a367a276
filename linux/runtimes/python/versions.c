#include "runtimes/python/versions.h"

#include "base/alloc.h"

/* tests/python/layout.c prints the row for a version from its headers. */
/* clang-format off */
static const PythonLayout layouts[] = {
    {9, 40, 8, 8, 176, 24, 0, 24, 32, 104, 0, 40, 104, 112, 120, 0, 48, 72},
    {10, 40, 8, 8, 176, 24, 0, 24, 32, 96, 0, 40, 104, 112, 120, 0, 48, 72},
    {11, 48, 16, 8, 152, 56, 8, 48, 32, 56, 68, 72, 112, 128, 136, 184, 48, 72},
    {12, 48, 72, 8, 136, 56, 0, 8, 0, 56, 70, 68, 112, 128, 136, 192, 40, 56},
    {13, 640, 7344, 8, 152, 72, 0, 8, 0, 56, 70, 68, 112, 128, 136, 200, 40, 56},
    {14, 816, 7344, 8, 152, 72, 0, 8, 0, 56, 74, 68, 112, 128, 136, 208, 40, 56},
};
/* clang-format on */

const PythonLayout *python_layout(uint32_t minor) {
    for (size_t i = 0; i < LENGTH(layouts); i++)
        if (layouts[i].minor == minor)
            return &layouts[i];
    return NULL;
}

/* In a stripped file the cold part has no name. It is where most of the function's conditional
 * jumps to the outside go. Only compilers for x86 split functions by default. */
static uint64_t find_cold_part(const ElfImage *image, uint64_t function) {
    enum { FUNCTION_SIZE_MAX = 1 << 18, JUMP_SIZE = 6, LEAD_MIN = 4 };
    const Bytes text = elf_image_section(image, ".text");
    const uint64_t base = elf_image_section_address(image, ".text");
    uint64_t leader = 0;
    unsigned lead = 0;
    uint8_t jump[JUMP_SIZE];
    for (uint64_t at = function; image->machine == EM_X86_64 && at - function < FUNCTION_SIZE_MAX &&
                                 bytes_item(text, at - base, 0, jump, sizeof jump);
         at++) {
        int32_t distance = 0;
        memcpy(&distance, jump + 2, sizeof distance);
        const uint64_t target = at + JUMP_SIZE + (uint64_t)distance;
        uint64_t from = 0;
        uint64_t to = 0;
        if (jump[0] != 0x0F || jump[1] >> 4 != 8 || target - base >= text.size ||
            !elf_image_function_start(image, at, &from) || from != function ||
            !elf_image_function_start(image, target, &to) || to == function)
            continue;
        leader = lead ? leader : to;
        lead = to == leader ? lead + 1 : lead - 1;
    }
    return lead >= LEAD_MIN ? leader : 0;
}

void python_describe(const ElfImage *image, Buffer *out) {
    enum { RUNTIME, CODE_TYPE, INTERPRETER, PY_VERSION, SINCE_9, SINCE_10, FREE_THREADED, COUNT };
    static const char *const names[COUNT] = {
        "_PyRuntime",    "PyCode_Type", "_PyEval_EvalFrameDefault", "Py_Version",
        "PyCMethod_New", "Py_NewRef",   "_Py_DecRefShared"};
    uint64_t found[COUNT];
    runtime_find_symbols(image, names, COUNT, found);
    if (!found[RUNTIME] || !found[CODE_TYPE] || !found[INTERPRETER])
        return;
    PythonFile file;
    memset(&file, 0, sizeof file); /* The padding is sent too. */
    file.runtime = found[RUNTIME];
    file.code_type = found[CODE_TYPE];
    file.version = found[PY_VERSION];
    file.cold_interpreter = find_cold_part(image, found[INTERPRETER]);
    if (found[SINCE_9])
        file.minor = found[SINCE_10] ? 10 : 9;
    file.free_threaded = found[FREE_THREADED] != 0;
    file.wide = image->wide;
    buffer_append(out, (const char *)&file, sizeof file);
}
