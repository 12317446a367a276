/* What the symbolizer reads of a file, it lets go of again. */
#include "symbols/resolver.h"

#include "base/alloc.h"
#include "base/file.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* How many mappings and descriptors of this program's file are open. */
static size_t own_file_uses(const char *path) {
    Buffer maps = {0};
    assert_int_equal(file_read(AT_FDCWD, "/proc/self/maps", SIZE_MAX, &maps), 0);
    size_t count = 0;
    for (const char *at = maps.data; (at = strstr(at, path)); at++)
        count++;
    buffer_free(&maps);
    struct stat own;
    struct stat other;
    assert_int_equal(stat(path, &own), 0);
    for (int descriptor = 0; descriptor < 100; descriptor++)
        count += fstat(descriptor, &other) == 0 && other.st_ino == own.st_ino &&
                 other.st_dev == own.st_dev;
    return count;
}

static void a_forgotten_file_is_unmapped_and_can_be_read_again(void **state) {
    (void)state;
    static Resolver resolver;
    const ProgramKey self = {getpid(), 1};
    const uintptr_t address = (uintptr_t)resolver_reply;
    const char *maps =
        resolver_reply(&resolver, &(SymbolRequest){REQUEST_MAPS, .process = self}).text;
    Mapping mapping;
    do
        assert_true(mapping_next(&maps, &mapping));
    while (address < mapping.start || address >= mapping.end);
    char *path = alloc_substring(mapping.path, mapping.path_length);
    const size_t before = own_file_uses(path);
    SymbolRequest request = {.process = self,
                             .offset = address - mapping.start + mapping.offset,
                             .identity = mapping.identity,
                             .for_stacks = true,
                             .path = path};
    for (int round = 0; round < 2; round++) {
        request.type = REQUEST_ADDRESS;
        assert_string_equal(resolver_reply(&resolver, &request).text, "resolver_reply");
        assert_true(own_file_uses(path) > before);
        request.type = REQUEST_FORGET;
        resolver_reply(&resolver, &request);
        assert_int_equal(own_file_uses(path), before);
    }
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forgotten_file_is_unmapped_and_can_be_read_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
