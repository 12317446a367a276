/* In a build without libdw, no file has source lines or an unwind table. */
#include "symbols/elf/fields.h"
#include "symbols/elf/unwind_table.h"

#if !HAVE_LIBDW
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
SourceLines *source_lines_open(const TargetProcess *target, const MappedFile *file) { return NULL; }
void source_lines_close(SourceLines *lines) {}
size_t source_lines_find(SourceLines *lines, uint64_t address, bool inlined,
                         SourceFrame frames[INLINE_DEPTH_MAX]) { return 1; }
const char *source_lines_directory(SourceLines *lines, uint64_t address) { return ""; }
VariableTypes *variable_types_open(const SourceLines *lines) { return NULL; }
void variable_types_close(VariableTypes *types) {}
void variable_types_field(const VariableTypes *types, uint64_t variable, uint64_t offset,
                          Buffer *path) {}
UnwindTable *unwind_table_open(char *file, size_t size) { return NULL; }
void unwind_table_add_debug_frame(UnwindTable *table, int descriptor) {}
void unwind_table_trim(UnwindTable *table, size_t searches_kept) {}
void unwind_table_close(UnwindTable *table) {}
UnwindRule unwind_table_find(UnwindTable *table, uint64_t address) { return (UnwindRule){0}; }
/* clang-format on */
#endif
