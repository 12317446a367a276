/* /proc/PID/maps, and the address space that is built from it. */
#include "fuzz.h"

#include "stacks/address_space.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    const size_t length = strlen(text);
    AddressSpace space = {0};
    Mapping mapping;
    for (const char *rest = text; mapping_next(&rest, &mapping);) {
        REQUIRE(mapping.start < mapping.end);
        REQUIRE(fuzz_inside(mapping.path, mapping.path_length, text, length));
        REQUIRE(!memchr(mapping.path, '\n', mapping.path_length));
        address_space_map(&space, (Region){mapping.start, mapping.end, mapping.offset, NULL, 0});
        const Region *region = address_space_find(&space, mapping.end - 1);
        REQUIRE(region && region->start == mapping.start && region->offset == mapping.offset);
    }
    for (size_t i = 0; i < space.count; i++) {
        REQUIRE(space.regions[i].start < space.regions[i].end);
        REQUIRE(i == 0 || space.regions[i - 1].end <= space.regions[i].start);
    }
    address_space_free(&space);
    free(text);
    return 0;
}
