/* The tables of a HotSpot JVM that give only its version and one flag. */
#include <stddef.h>
#include <stdint.h>

#ifndef PRESERVE_FRAME_POINTER
#define PRESERVE_FRAME_POINTER 0
#endif

typedef struct {
    const char *type, *member;
    int32_t is_static;
    uint64_t offset;
    const void *address;
} MemberEntry;

typedef struct {
    const void *value;
    const char *name;
} Flag;

static const int32_t major_version = 99;
static const uint8_t preserve_frame_pointer = PRESERVE_FRAME_POINTER;
static const Flag flag = {&preserve_frame_pointer, "PreserveFramePointer"};
static const Flag *const flags = &flag;
static const uint64_t flag_count = 1;

static const MemberEntry members[] = {
    {"Abstract_VM_Version", "_vm_major_version", 1, 0, &major_version},
    {"JVMFlag", "flags", 1, 0, &flags},
    {"JVMFlag", "numFlags", 1, 0, &flag_count},
    {"JVMFlag", "_addr", 0, offsetof(Flag, value), NULL},
    {"JVMFlag", "_name", 0, offsetof(Flag, name), NULL},
    {0},
};
static const MemberEntry types[] = {{.type = "JVMFlag", .offset = sizeof(Flag)}, {0}};

const MemberEntry *gHotSpotVMStructs = members;
const uint64_t gHotSpotVMStructEntryArrayStride = sizeof(MemberEntry);
const uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(MemberEntry, type);
const uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(MemberEntry, member);
const uint64_t gHotSpotVMStructEntryIsStaticOffset = offsetof(MemberEntry, is_static);
const uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof(MemberEntry, offset);
const uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(MemberEntry, address);

const MemberEntry *gHotSpotVMTypes = types;
const uint64_t gHotSpotVMTypeEntryArrayStride = sizeof(MemberEntry);
const uint64_t gHotSpotVMTypeEntryTypeNameOffset = offsetof(MemberEntry, type);
const uint64_t gHotSpotVMTypeEntrySizeOffset = offsetof(MemberEntry, offset);
