/* The tables of a HotSpot JVM that say only what its version is. */
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *type, *member;
    int32_t is_static;
    uint64_t offset;
    const void *address;
} MemberEntry;

static const int32_t major_version = 99;
static const MemberEntry members[] = {
    {"Abstract_VM_Version", "_vm_major_version", 1, 0, &major_version},
    {0},
};

const MemberEntry *gHotSpotVMStructs = members;
const uint64_t gHotSpotVMStructEntryArrayStride = sizeof(MemberEntry);
const uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(MemberEntry, type);
const uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(MemberEntry, member);
const uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof(MemberEntry, is_static);
const uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof(MemberEntry, offset);
const uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(MemberEntry, address);

/* The table of types is empty. */
const MemberEntry *gHotSpotVMTypes = &members[1];
const uint64_t gHotSpotVMTypeEntryArrayStride = sizeof(MemberEntry);
const uint64_t gHotSpotVMTypeEntryTypeNameOffset = offsetof(MemberEntry, type);
const uint64_t gHotSpotVMTypeEntrySizeOffset = offsetof(MemberEntry, offset);
