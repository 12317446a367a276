/* A file that a process has mapped. */
#include "symbols.h"

#include "symbols/elf/go_table.h"
#include "symbols/elf/plt.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ElfImage image;
    const bool parsed = elf_image_parse((Bytes){(const char *)data, size}, &image);
    Symbols symbols = {0};
    elf_image_symbols(&image, &symbols);
    symbols_sort(&symbols);
    REQUIRE(parsed || symbols.count == 0);
    require_sound_symbols(&symbols, data, size);
    FunctionIndex functions = {0};
    function_index_add(&functions, &image);
    const GoTable go = go_table_parse(&image);

    const Bytes parts[] = {elf_image_build_id(&image), elf_image_section(&image, ".gnu_debuglink")};
    for (size_t i = 0; i < LENGTH(parts); i++)
        REQUIRE(!parts[i].size || fuzz_inside(parts[i].data, parts[i].size, data, size));
    for (uint64_t offset = 0; offset < size; offset += size / 64 + 1) {
        uint64_t address = 0;
        uint64_t start = 0;
        if (!elf_image_address(&image, offset, &address))
            continue;
        if (elf_image_function_start(&image, address, &start))
            REQUIRE(start <= address);
        const Bytes stub = plt_find(&image, &functions, address, &start);
        REQUIRE(!stub.size || (start <= address && fuzz_inside(stub.data, stub.size, data, size)));
        Symbol symbol;
        if (function_index_find(&functions, address, &symbol))
            REQUIRE(symbol.start <= address && address < symbol.end &&
                    fuzz_inside(symbol.name, symbol.name_length, data, size));
        GoFunction function;
        const size_t count = go_table_find(&go, address, &function) ? function.frame_count : 0;
        for (const SourceFrame *each = function.frames; each < function.frames + count; each++)
            REQUIRE(!each->name.size || fuzz_inside(each->name.data, each->name.size, data, size));
    }
    function_index_drop(&functions);
    symbols_free(&symbols);
    return 0;
}
