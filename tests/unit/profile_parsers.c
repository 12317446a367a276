/* Ring records, maps, perf maps, kallsyms and ELF files. */
#include "profile_ring_bytes.h"

#include "base/file.h"
#include "symbols/elf/elf_image.h"
#include "symbols/text_formats.h"

#include <fcntl.h>

static void assert_named(const Symbols *symbols, uint64_t address, const char *expected) {
    const Symbol *symbol = symbols_find(symbols, address);
    char *name = symbol ? alloc_substring(symbol->name, symbol->name_length) : alloc_string("");
    assert_string_equal(name, expected);
    free(name);
}

static void maps_give_only_executable_mappings_with_whole_paths(void **state) {
    (void)state;
    const char *text = "1000-2000 r--p 00000000 08:01 77 /bin/a\n"
                       "2000-3000 r-xp 00001000 103:0a 78      /opt/my app (deleted)\n"
                       "nonsense\n"
                       "5000-4000 r-xp 00000000 00:00 0\n"
                       "10000000000000000-3 r-xp 00000000 00:00 0\n"
                       "7f00-8f00 rwxp 00000000 00:00 0";
    Mapping mapping;
    assert_true(mapping_next(&text, &mapping));
    assert_int_equal(mapping.start, 0x2000);
    assert_int_equal(mapping.end, 0x3000);
    assert_int_equal(mapping.offset, 0x1000);
    assert_true(file_identity_equal(mapping.identity, (FileIdentity){0x103, 10, 78}));
    assert_int_equal(mapping.path_length, strlen("/opt/my app (deleted)"));
    assert_memory_equal(mapping.path, "/opt/my app (deleted)", mapping.path_length);
    assert_true(mapping_next(&text, &mapping));
    assert_int_equal(mapping.start, 0x7f00);
    assert_int_equal(mapping.path_length, 0);
    assert_false(mapping_next(&text, &mapping));
}

static void a_later_perf_map_line_wins_only_where_it_overlaps(void **state) {
    (void)state;
    Symbols symbols = {0};
    perf_map_parse("1000 100 old one\n0x1040 0x10 inner\nff0 20 front\n", &symbols);
    assert_named(&symbols, 0xfef, "");
    assert_named(&symbols, 0x100f, "front");
    assert_named(&symbols, 0x1010, "old one");
    assert_named(&symbols, 0x1040, "inner");
    assert_named(&symbols, 0x1050, "old one");
    assert_named(&symbols, 0x1100, "");
    symbols_free(&symbols);
}

static void broken_and_unfinished_perf_map_lines_are_skipped(void **state) {
    (void)state;
    Symbols symbols = {0};
    perf_map_parse("zz 1 a\n10 0 empty\n20 10\nffffffffffffffff 2 wraps\n30 1 good\n40 10 hal",
                   &symbols);
    assert_int_equal(symbols.count, 1);
    assert_named(&symbols, 0x30, "good");
    symbols_free(&symbols);
}

static void a_kernel_function_ends_at_the_next(void **state) {
    (void)state;
    Symbols symbols = {0};
    kallsyms_parse("ffffffff81000000 T _stext\nffffffff81000000 T startup\n"
                   "ffffffff81000100 t local\nffffffff82000000 D data\n"
                   "ffffffffc0000000 t probe\t[module]\n",
                   &symbols);
    assert_named(&symbols, 0xffffffff810000ff, "startup");
    assert_named(&symbols, 0xffffffff81000100, "local");
    assert_named(&symbols, 0xffffffff82000000, "");
    assert_named(&symbols, 0xffffffffc0000010, "probe");
    symbols_free(&symbols);
    kallsyms_parse("0000000000000000 T hidden\n", &symbols);
    assert_int_equal(symbols.count, 0);
}

static void a_sample_record_gives_its_fields(void **state) {
    (void)state;
    Buffer bytes = {0};
    put_sample(&bytes, 42, 0x1234, 500);
    RingRecord record;
    assert_int_equal(ring_record_parse(bytes.data, bytes.length,
                                       RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD, &record),
                     bytes.length);
    assert_int_equal(record.kind, RECORD_SAMPLE);
    assert_int_equal(record.pid, PID);
    assert_int_equal(record.time, 42);
    assert_int_equal(record.event_id, EVENT_ID);
    assert_int_equal(record.sample.raw.address, 0x1234);
    assert_int_equal(record.sample.period, 500);
    assert_int_equal(record.sample.raw.mode, CPU_MODE_USER);
    buffer_free(&bytes);
}

static void
a_sample_gives_both_chains_and_only_the_part_of_the_stack_that_was_copied(void **state) {
    (void)state;
    uint64_t words[64] = {1,
                          THREAD,
                          2,
                          EVENT_ID,
                          3,
                          5,
                          PERF_CONTEXT_KERNEL,
                          10,
                          11,
                          PERF_CONTEXT_USER,
                          20,
                          PERF_SAMPLE_REGS_ABI_64};
    const size_t registers = (size_t)__builtin_popcountll(UNWIND_REGISTER_MASK);
    const uint64_t stack[] = {24, 7, 8, 9, 16};
    memcpy(words + 12 + registers, stack, sizeof stack);
    Buffer bytes = {0};
    put_record(&bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, words,
               (12 + registers) * 8 + sizeof stack);
    RingRecord record;
    ring_record_parse(bytes.data, bytes.length,
                      RECORD_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD, &record);
    const RawSample *raw = &record.sample.raw;
    assert_int_equal(raw->kernel_chain.size, 16);
    assert_memory_equal(raw->kernel_chain.data, words + 7, 16);
    assert_int_equal(raw->user.chain.size, 8);
    assert_memory_equal(raw->user.chain.data, words + 10, 8);
    assert_int_equal(raw->user.registers.size, registers * 8);
    assert_int_equal(raw->user.stack.size, 16);
    assert_memory_equal(raw->user.stack.data, stack + 1, 16);
    buffer_free(&bytes);
}

static void a_record_that_is_cut_short_is_not_parsed(void **state) {
    (void)state;
    Buffer bytes = {0};
    put_mapping(&bytes, 1, 0x1000, 0x100, "/lib/a");
    RingRecord record;
    for (size_t length = 0; length < bytes.length; length++)
        assert_int_equal(
            ring_record_parse(bytes.data, length, RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD, &record),
            0);
    assert_int_equal(ring_record_parse(bytes.data, bytes.length,
                                       RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD, &record),
                     bytes.length);
    assert_int_equal(record.mapping.end, 0x1100);
    assert_string_equal(record.mapping.path, "/lib/a");
    memset(bytes.data, 0, bytes.length);
    assert_int_equal(ring_record_parse(bytes.data, bytes.length,
                                       RECORD_SAMPLE_TYPE | PERF_SAMPLE_PERIOD, &record),
                     0);
    buffer_free(&bytes);
}

/* The offset in this program's file of an address in its code. */
static uint64_t own_offset(uintptr_t address) {
    Buffer maps = {0};
    assert_int_equal(file_read(AT_FDCWD, "/proc/self/maps", SIZE_MAX, &maps), 0);
    Mapping mapping;
    uint64_t offset = 0;
    for (const char *text = maps.data; mapping_next(&text, &mapping);)
        if (mapping.start <= address && address < mapping.end)
            offset = address - mapping.start + mapping.offset;
    buffer_free(&maps);
    return offset;
}

static void the_symbols_and_the_unwind_table_agree_on_a_function(void **state) {
    (void)state;
    Buffer file = {0};
    assert_int_equal(file_read(AT_FDCWD, "/proc/self/exe", SIZE_MAX, &file), 0);
    ElfImage image;
    assert_true(elf_image_parse((Bytes){file.data, file.length}, &image));
    Symbols symbols = {0};
    elf_image_symbols(&image, &symbols);
    symbols_sort(&symbols);
    uint64_t address = 0;
    uint64_t start = 0;
    assert_true(elf_image_address(&image, own_offset((uintptr_t)perf_map_parse), &address));
    assert_named(&symbols, address + 8, "perf_map_parse");
    assert_true(elf_image_function_start(&image, address + 8, &start));
    assert_int_equal(start, address);
    assert_false(elf_image_function_start(&image, 1, &start));
    symbols_free(&symbols);

    /* The section headers are at the end. */
    assert_true(elf_image_parse((Bytes){file.data, file.length / 2}, &image));
    elf_image_symbols(&image, &symbols);
    assert_int_equal(symbols.count, 0);
    assert_false(elf_image_parse((Bytes){file.data + 1, file.length - 1}, &image));
    buffer_free(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_give_only_executable_mappings_with_whole_paths),
        cmocka_unit_test(a_later_perf_map_line_wins_only_where_it_overlaps),
        cmocka_unit_test(broken_and_unfinished_perf_map_lines_are_skipped),
        cmocka_unit_test(a_kernel_function_ends_at_the_next),
        cmocka_unit_test(a_sample_record_gives_its_fields),
        cmocka_unit_test(a_sample_gives_both_chains_and_only_the_part_of_the_stack_that_was_copied),
        cmocka_unit_test(a_record_that_is_cut_short_is_not_parsed),
        cmocka_unit_test(the_symbols_and_the_unwind_table_agree_on_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
