#include "waits/lock_symbol.h"

#include "base/alloc.h"
#include "symbols/demangler.h"
#include "symbols/elf/debug_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A file's variables come after its code. */
static Mapping code_before(const char *maps, uint64_t address) {
    Mapping found = {0};
    for (Mapping mapping; mapping_next(&maps, &mapping) && mapping.start <= address;)
        if (mapping.identity.inode)
            found = mapping;
    return found;
}

static bool add_variable(const TargetProcess *target, const Mapping *code, uint64_t address,
                         Buffer *out) {
    char *path = alloc_substring(code->path, code->path_length);
    MappedFile file = mapped_file_open(target_open_mapped(target, path, code->identity));
    MappedFile debug = debug_file_open(target, &file, path);
    free(path);
    /* The start of the code is known in the file, in memory and at link time. */
    const Bytes text = elf_image_section(&file.image, ".text");
    if (!text.size) {
        mapped_file_close(&debug);
        mapped_file_close(&file);
        return false;
    }
    const uint64_t text_in_memory =
        code->start + (uint64_t)(text.data - file.image.file.data) - code->offset;
    const uint64_t wanted =
        address - text_in_memory + elf_image_section_address(&file.image, ".text");
    Symbols variables = {0};
    elf_image_variables(&file.image, &variables);
    elf_image_variables(&debug.image, &variables);
    symbols_sort(&variables);
    const Symbol *variable = symbols_find(&variables, wanted);
    if (variable) {
        buffer_append(out, variable->name, strnlen(variable->name, variable->name_length));
        demangler_apply(&(Demangler){0}, out);
        if (wanted > variable->start)
            buffer_format(out, "+%" PRIu64, wanted - variable->start);
    }
    const bool found = variable != NULL;
    symbols_free(&variables);
    mapped_file_close(&debug);
    mapped_file_close(&file);
    return found;
}

void lock_symbol_add(pid_t pid, uint64_t address, Buffer *out) {
    TargetProcess target = target_process_open(pid);
    Buffer maps = {0};
    target_process_read_maps(&target, &maps);
    const Mapping code = code_before(buffer_text(&maps), address);
    if (!code.path || !add_variable(&target, &code, address, out))
        buffer_format(out, "at %#" PRIx64, address);
    buffer_free(&maps);
    target_process_close(&target);
}
