#include "data/finder.h"

#include "base/clock.h"
#include "base/text.h"
#include "data/function_listing.h"
#include "data/programs.h"
#include "data/regions.h"
#include "machine/cache_sizes.h"
#include "memory/calibration.h"
#include "memory/code_reader.h"
#include "memory/stalls.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PROCESSES_MAX = 256,
    /* Each so many listings, a function needs one more sample to get one. */
    LISTINGS_PER_STEP = 64,
    LISTING_BYTES_MAX = 32 << 20, /* Of all together. */
    SAMPLES_PER_JUDGEMENT = 16,   /* Of an address that has had that many. */
    RED_ZONE_BYTES = 256,
    FRAMES_BYTES = 64 << 10, /* Above the stack pointer. */
};

/* After this long, code is decoded again, since a JIT compiler reuses its addresses. */
static const double site_seconds = 10;

/* What is known of a sampled address. */
typedef struct {
    MemoryAccess access;
    uint64_t instruction; /* As in AccessFacts. */
    uint64_t function;    /* Its offset in the file; 0 if its bounds are unknown. */
    const char *text, *source;
    uint64_t samples;
    StallCounts judgement; /* Of one sample. */
} SampledSite;

typedef struct {
    uint32_t serial; /* 0 in a free slot. */
    uint64_t last_used;
    DataRegions regions;
    Map sites;
    StackTable texts; /* Its arena also holds the sites. */
    double sites_due;
    Stalls stalls;
    int32_t last_judged;
} DataProcess;

typedef enum { CALIBRATION_UNTRIED, CALIBRATION_PASSED, CALIBRATION_FAILED } CalibrationState;

struct DataFinder {
    InstructionDecoder *decoder; /* Or NULL. */
    Demangler *demangler;
    CalibrationState calibration;
    uint64_t cache_bytes;
    CodeCache objects;
    Programs programs;
    DataProcess processes[PROCESSES_MAX];
    uint64_t requests;
    size_t listings, listing_bytes;
    Buffer name, field, scratch;
};

DataFinder *data_finder_open(Demangler *demangler) {
    DataFinder *finder = alloc_array(1, sizeof *finder);
    Error ignored;
    finder->decoder = instruction_decoder_open(INSTRUCTIONS_NATIVE, &ignored);
    finder->demangler = demangler;
    finder->cache_bytes = cache_sizes_read("", 0, NULL).l2;
    code_init(&finder->objects);
    return finder;
}

static void forget_sites(DataProcess *process) {
    map_free(&process->sites);
    stack_table_free(&process->texts);
    stalls_age(&process->stalls);
    process->sites_due = clock_steady() + site_seconds;
}

/* A new one takes the place of the least recently used. */
static DataProcess *find_process(DataFinder *finder, uint32_t serial) {
    DataProcess *found = finder->processes;
    for (size_t i = 1; i < PROCESSES_MAX && found->serial != serial; i++) {
        DataProcess *each = &finder->processes[i];
        if (each->serial == serial || each->last_used < found->last_used)
            found = each;
    }
    if (found->serial != serial) {
        forget_sites(found);
        stalls_free(&found->stalls);
        address_space_free(&found->regions.space);
        *found = (DataProcess){serial, .stalls.cache_bytes = finder->cache_bytes};
    }
    found->last_used = ++finder->requests;
    return found;
}

void data_finder_map(DataFinder *finder, const SymbolRequest *request) {
    DataProcess *process = find_process(finder, request->process.serial);
    const Mapping mapping = {request->data.start,
                             request->data.end,
                             request->offset,
                             .identity = request->identity,
                             .path = request->path,
                             .path_length = strlen(request->path),
                             .is_data = request->data.is_data};
    data_regions_add(&process->regions, &finder->objects, &mapping);
    if (!mapping.is_data && mapping.identity.inode)
        process->sites_due = 0;
}

/* A fault or a PMU reports the very instruction. A timer lands after it. */
static MemoryAccess decode_access(DataFinder *finder, CodeWindow code, const DataQuery *query) {
    if (query->source == ACCESSES_OF_TIME && finder->calibration == CALIBRATION_PASSED)
        return access_find(finder->decoder, code, query->code_address);
    Instruction instruction = instruction_blank(query->code_address, 0);
    finder->decoder->decode(finder->decoder,
                            bytes_from(code.bytes, query->code_address - code.start),
                            query->code_address, &instruction);
    return (MemoryAccess){query->code_address, ADDRESS_LOST, .memory = instruction.memory};
}

/* `bias` is what was added to the link-time addresses. */
static void decode_site(DataFinder *finder, DataProcess *process, CodeWindow code, uint64_t bias,
                        const DataQuery *query, SampledSite *site) {
    site->access = decode_access(finder, code, query);
    site->instruction = site->access.instruction - bias;
    buffer_truncate(&finder->scratch, 0);
    finder->decoder->format(finder->decoder,
                            bytes_from(code.bytes, site->access.instruction - code.start),
                            site->instruction, &finder->scratch);
    site->text = stack_table_text(&process->texts, buffer_text(&finder->scratch));
}

/* The file serves even after the process has ended. */
static bool read_file_site(DataFinder *finder, DataProcess *process, Binary *binary,
                           uint64_t offset, const DataQuery *query, SampledSite *site) {
    const ElfImage *image = &binary->file.image;
    uint64_t linked = 0;
    if (!image->wide || image->machine != NATIVE_MACHINE ||
        !elf_image_address(image, offset, &linked))
        return false;
    const uint64_t before = offset < CODE_BEFORE ? offset : CODE_BEFORE;
    Bytes bytes = bytes_from(image->file, offset - before);
    bytes.size = bytes.size < before + CODE_AFTER ? bytes.size : before + CODE_AFTER;
    decode_site(finder, process, (CodeWindow){bytes, query->code_address - before},
                query->code_address - linked, query, site);
    AddressInfo sampled;
    AddressInfo charged;
    binary_find(binary, offset, false, &sampled);
    binary_find(binary, offset + site->instruction - linked, false, &charged);
    /* The code before a function's first instruction is another function's, and did not run. */
    if (sampled.in_function && charged.start != sampled.start) {
        DataQuery itself = *query;
        itself.source = ACCESSES_IMPRECISE;
        decode_site(finder, process, (CodeWindow){bytes, query->code_address - before},
                    query->code_address - linked, &itself, site);
        charged = sampled;
    }
    site->function = sampled.in_function ? sampled.start : 0;
    buffer_truncate(&finder->scratch, 0);
    function_listing_add_source(charged.frames, &finder->scratch);
    site->source = stack_table_text(&process->texts, buffer_text(&finder->scratch));
    return true;
}

/* NULL if the code cannot be decoded. */
static SampledSite *find_site(DataFinder *finder, DataProcess *process, const TargetProcess *target,
                              const DataQuery *query) {
    const uint64_t address = query->code_address;
    if (!address || !finder->decoder || !query->register_bytes)
        return NULL;
    if (clock_steady() >= process->sites_due)
        forget_sites(process);
    SampledSite *site = map_get(&process->sites, address);
    if (site)
        return site;
    site = arena_copy(&process->texts.arena, &(SampledSite){.source = ""}, sizeof *site);
    map_put(&process->sites, address, site);
    const Region *region = data_regions_find(&process->regions, &finder->objects, target, address);
    if (!region || region->object->kind != OBJECT_FILE ||
        !read_file_site(finder, process,
                        programs_find(&finder->programs, target, region->object)->binary,
                        address - region->start + region->offset, query, site)) {
        CodeReader reader;
        code_reader_open(&reader, target->pid);
        decode_site(finder, process, code_reader_window(&reader, address), 0, query, site);
        code_reader_close(&reader);
    }
    stalls_learn(&process->stalls, address, &site->access);
    return site;
}

static bool name_variable(DataFinder *finder, const TargetProcess *target, const Region *first,
                          AccessFacts *facts) {
    Program *program = programs_find(&finder->programs, target, first->object);
    uint64_t address = 0;
    if (!elf_image_address(&program->binary->file.image, 0, &address))
        return false;
    address += facts->address - first->start;
    const Symbol *variable = program_variable(program, address);
    if (!variable)
        return false;
    const size_t room =
        variable->name_length < REPLY_TEXT_MAX ? variable->name_length : REPLY_TEXT_MAX;
    buffer_append(&finder->name, variable->name, strnlen(variable->name, room));
    buffer_truncate(&finder->name, strcspn(buffer_text(&finder->name), "@"));
    demangler_apply(finder->demangler, &finder->name);
    variable_types_field(program->types, variable->start, address - variable->start,
                         &finder->field);
    if (!finder->field.length && address > variable->start)
        buffer_format(&finder->field, "+%" PRIu64, address - variable->start);
    facts->kind = DATA_VARIABLE;
    facts->extent = variable->end - variable->start;
    return true;
}

static void name_data(DataFinder *finder, DataProcess *process, const TargetProcess *target,
                      const DataQuery *query, AccessFacts *facts) {
    const Region *region =
        data_regions_find(&process->regions, &finder->objects, target, facts->address);
    const Region *first = region ? data_regions_program(&process->regions, region) : NULL;
    if (first && name_variable(finder, target, first, facts))
        return;
    facts->kind = region ? data_region_kind(region) : DATA_UNKNOWN;
    /* A thread's stack is anonymous memory, and a fault that grows a stack is outside it. */
    const uint64_t sp = query->registers[NATIVE_STACK_POINTER];
    if (sp && facts->address - (sp - RED_ZONE_BYTES) < FRAMES_BYTES &&
        (!region || (sp >= region->start && sp < region->end)))
        facts->kind = DATA_STACK;
    if (facts->kind == DATA_STACK) {
        buffer_add(&finder->name, "[stack]");
    } else if (region) {
        facts->extent = region->end - region->start;
        if (region->object == finder->objects.anonymous)
            buffer_format(&finder->name, "[anon %" PRIx64 "]", region->mapped_at);
        else
            buffer_add(&finder->name, region->object->path);
    }
}

/* A sample is judged by what is known of its instruction when it comes. */
static StallCounts judge(DataProcess *process, SampledSite *site, uint64_t address,
                         Bytes registers) {
    /* Stalls counts by thread, so a number of its own singles a sample out. */
    const bool due =
        site->samples < SAMPLES_PER_JUDGEMENT || site->samples % SAMPLES_PER_JUDGEMENT == 0;
    process->last_judged = due ? process->last_judged % INT32_MAX + 1 : process->last_judged;
    site->samples++;
    stalls_add(&process->stalls, due ? process->last_judged : 0, address, registers);
    if (due || process->stalls.taken >= SAMPLES_PER_JUDGEMENT) {
        stalls_judge(&process->stalls);
        site->judgement =
            due ? stalls_count(&process->stalls, process->last_judged) : site->judgement;
        stalls_end_interval(&process->stalls);
    }
    return site->judgement;
}

static void trace_time(DataFinder *finder, DataProcess *process, const TargetProcess *target,
                       const DataQuery *query, SampledSite *site, AccessFacts *facts) {
    const Bytes registers = {(const char *)query->registers, query->register_bytes};
    const StallCounts judged = judge(process, site, query->code_address, registers);
    const AccessAddress found = access_address(&site->access, registers);
    facts->waited = (float)judged.waited;
    facts->unjudged = (float)judged.unjudged;
    if (found.quality == ADDRESS_NONE) {
        facts->kind = DATA_NONE;
    } else if (found.quality == ADDRESS_THREAD_LOCAL) {
        facts->kind = DATA_ANONYMOUS;
        buffer_add(&finder->name, "[thread-local]");
    } else if (found.quality != ADDRESS_LOST &&
               (found.quality != ADDRESS_STAND_IN || judged.waited > 0)) {
        facts->address = found.address;
        name_data(finder, process, target, query, facts);
    }
    /* Scattered pointers were most likely loaded from the allocated memory that they point into.
     * Nothing of the kind can be said of a pointer to a variable, a file or a stack. */
    if (found.quality == ADDRESS_STAND_IN && facts->kind != DATA_HEAP &&
        facts->kind != DATA_ANONYMOUS)
        facts->kind = DATA_UNKNOWN;
    if (found.quality != ADDRESS_EXACT)
        facts->size = 0;
    if (found.quality == ADDRESS_REGION || found.quality == ADDRESS_BOUNDED)
        facts->address = 0;
}

static void add_listing(DataFinder *finder, DataProcess *process, const TargetProcess *target,
                        const DataQuery *query, const SampledSite *site, Buffer *text) {
    const Region *region = address_space_find(&process->regions.space, query->code_address);
    if (!query->wants_listing || !site->function || !region ||
        region->object->kind != OBJECT_FILE || finder->listing_bytes > LISTING_BYTES_MAX)
        return;
    Program *program = programs_find(&finder->programs, target, region->object);
    uint32_t *samples = map_get(&program->function_samples, site->function);
    if (!samples)
        map_put(&program->function_samples, site->function,
                samples = alloc_array(1, sizeof *samples));
    if (*samples == UINT32_MAX || ++*samples <= finder->listings / LISTINGS_PER_STEP)
        return;
    *samples = UINT32_MAX;
    const size_t before = text->length;
    function_listing_write(program->binary, target, finder->decoder, site->function, text);
    finder->listings++;
    finder->listing_bytes += text->length - before;
}

static void calibrate(DataFinder *finder) {
    Error ignored;
    finder->calibration =
        calibration_run(finder->decoder, finder->cache_bytes, &ignored) == NOTE_APPROXIMATE
            ? CALIBRATION_PASSED
            : CALIBRATION_FAILED;
}

void data_finder_reply(DataFinder *finder, const TargetProcess *target,
                       const SymbolRequest *request, SymbolReply *reply, Buffer *text) {
    const DataQuery *query = &request->data;
    if (finder->decoder && query->source == ACCESSES_OF_TIME &&
        finder->calibration == CALIBRATION_UNTRIED)
        calibrate(finder);
    reply->notices = (finder->decoder ? 0 : NOTICE_NO_DECODER) |
                     (finder->calibration == CALIBRATION_FAILED ? NOTICE_UNCALIBRATED : 0);
    DataProcess *process = find_process(finder, request->process.serial);
    SampledSite unknown = {.access.quality = ADDRESS_LOST, .text = "", .source = ""};
    SampledSite *site = find_site(finder, process, target, query);
    site = site ? site : &unknown;
    AccessFacts *facts = &reply->access;
    *facts = (AccessFacts){site->instruction, .kind = DATA_UNKNOWN,
                           .size = site->access.memory.size, .writes = site->access.memory.writes};
    buffer_truncate(&finder->name, 0);
    buffer_truncate(&finder->field, 0);
    if (query->source == ACCESSES_OF_TIME) {
        trace_time(finder, process, target, query, site, facts);
    } else if (query->data_address && query->source != ACCESSES_IMPRECISE) {
        facts->address = query->data_address;
        name_data(finder, process, target, query, facts);
    }
    const char *const texts[] = {site->text, site->source, buffer_text(&finder->name),
                                 buffer_text(&finder->field)};
    for (size_t i = 0; i < LENGTH(texts); i++)
        buffer_append(text, texts[i], strlen(texts[i]) + 1);
    add_listing(finder, process, target, query, site, text);
}
