/* The files that hold what was stripped from a program. That of another build would give wrong
 * names, so each must be the program's by its build ID or checksum. */
#pragma once

#include "base/string_list.h"
#include "symbols/elf/elf_image.h"
#include "symbols/notice.h"
#include "symbols/target_files.h"

#include <sys/stat.h>

/* An ELF file in memory. With no file, `memory` is NULL and the image is empty. */
typedef struct {
    int descriptor; /* Or -1. */
    struct stat status;
    char *memory;
    ElfImage image;
    bool oversized; /* As oversized_sections.h says. */
} MappedFile;

/* Takes over the descriptor, which may be negative. There is no file unless it is ELF. */
MappedFile mapped_file_open(int descriptor);
void mapped_file_close(MappedFile *file);

/* The separate debug file of the program at `path`. */
MappedFile debug_file_open(const TargetProcess *target, const MappedFile *program,
                           const char *path);
/* The file into which dwz moved what several debug files share. */
MappedFile debug_file_open_alternate(const TargetProcess *target, const MappedFile *debug);

/* The places where the .dwo file of a split unit may be. `name` and `directory` are what the unit
 * says, and `beside` is the directory of the file that has the unit. */
StringList debug_file_split_paths(const char *name, const char *directory, const char *beside);

/* Unpacks the file in the section .gnu_debugdata, if there is one. */
ProfileNotices debug_file_open_embedded(const ElfImage *image, MappedFile *embedded);
