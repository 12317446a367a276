/* The memory of a Python process, and its file. The first byte chooses the version. */
#include "fuzz.h"

#include "runtimes/python/memory.h"
#include "runtimes/python/versions.h"

enum { BASE = 0x1000, CODE_TYPE = 0x77 };

/* The input repeats through all memory above BASE. */
static bool read_input(const void *source, uint64_t address, void *out, size_t size) {
    const Bytes *input = source;
    for (size_t i = 0; i < size; i++)
        ((char *)out)[i] = input->data[(address - BASE + i) % input->size];
    return address >= BASE;
}

static void read_frames(const RuntimeProcess *process, const PythonTarget *target) {
    PythonStack stack;
    python_read_stack(process, target, BASE, true, &stack);
    REQUIRE(stack.count <= PYTHON_DEPTH_MAX);
    /* A cycle gives the same frames over and over. */
    for (size_t i = 0; i < stack.count && i < 4; i++) {
        PythonCode code = {0};
        if (python_read_code(process, target, &stack.frames[i], &code)) {
            REQUIRE(strlen(buffer_text(&code.name)) == code.name.length);
            REQUIRE(code.name.length <= 1024 && code.file.length <= 1024);
            python_code_line(&code, target->layout.minor, stack.frames[i].offset);
        }
        python_code_free(&code);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Bytes input = {(const char *)data, size};
    if (!size)
        return 0;
    const PythonTarget target = {BASE, CODE_TYPE, *python_layout(9 + data[0] % 6U)};
    read_frames(&(RuntimeProcess){.read = read_input, .source = &input}, &target);

    const PythonCode code = {.first_line = 1, .lines = {(char *)data, size, size}};
    REQUIRE(python_code_line(&code, target.layout.minor, (int32_t)size) > 0);

    ElfImage image;
    Buffer description = {0};
    elf_image_parse(input, &image);
    python_describe(&image, &description);
    REQUIRE(!description.length || description.length == sizeof(PythonFile));
    buffer_free(&description);
    return 0;
}
