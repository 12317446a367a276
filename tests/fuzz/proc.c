/* The files of /proc that the scanner reads. Every parser gets every input. */
#include "fuzz.h"

#include "model/cgroup_name.h"
#include "proc/parse/parse.h"

static void fuzz_stat(const Buffer *text) {
    ProcStat stat;
    if (parse_stat(text->data, text->length, &stat))
        REQUIRE(memchr(stat.comm, '\0', sizeof stat.comm));
    Extras extras;
    REQUIRE(!parse_stat_extras(text->data, &extras) || strchr(text->data, ')'));
    REQUIRE(!parse_has_deleted_code(text->data) || strstr(text->data, " (deleted)"));
}

/* Whatever a process calls itself, the fields after its name stay its own. */
static void fuzz_name(const char *name) {
    char *line = alloc_format("7 (%.*s) S 42 1 1 0 -1 0 5 0 6 0 10 20 0 0 20 -3 2 0 999 0 0 0 0 0 "
                              "0 0 0 0 0 0 0 0 0 0 17 3 0\n",
                              COMM_MAX - 1, name);
    ProcStat stat;
    REQUIRE(parse_stat(line, strlen(line), &stat));
    REQUIRE(stat.state == 'S' && stat.ppid == 42 && stat.cpu_ticks == 30 && stat.nice == -3);
    REQUIRE(stat.start_ticks == 999 && stat.processor == 3);
    REQUIRE(strncmp(stat.comm, name, COMM_MAX - 1) == 0);
    free(line);
}

static void fuzz_kernel_stat(const char *text) {
    KernelStat stat = {0};
    if (parse_kernel_stat(text, &stat))
        for (size_t i = 0; i < stat.cpu_count; i++)
            REQUIRE(stat.cpus[i].number >= 0);
    free(stat.cpus);
}

static void fuzz_meminfo(const char *text) {
    Memory memory;
    if (!parse_meminfo(text, &memory))
        return;
    REQUIRE(memory.total > 0 && memory.used + memory.buffers + memory.cache <= memory.total);
    REQUIRE(memory.swap_used <= memory.swap_total);
}

static void fuzz_cgroup(const char *text) {
    Buffer path = {0};
    if (parse_cgroup(text, &path)) {
        REQUIRE(path.data[0] == '/' && !strchr(path.data, '\n'));
        char *name = cgroup_name(path.data);
        REQUIRE(*name);
        free(name);
    }
    const bool has_path = parse_controller_path(text, "cpu", &path);
    REQUIRE(!has_path || (path.data[0] == '/' && !strchr(path.data, '\n')));
    REQUIRE(has_path || !parse_has_version_1(text, "cpu"));
    buffer_free(&path);
}

static void fuzz_fields(const char *text) {
    SyscallName name;
    if (parse_syscall(text, &name))
        REQUIRE(memchr(name.text, '\0', sizeof name.text));
    uint64_t numbers[3];
    if (parse_numbers(text, numbers, LENGTH(numbers)))
        REQUIRE(numbers[0] == strtoull(text, NULL, 10));
    if (parse_syscall_arguments(text, numbers, LENGTH(numbers)))
        REQUIRE(strstr(text, " 0x"));
    if (parse_pressure(text, numbers))
        REQUIRE(strstr(text, "total="));
    FileLock lock;
    if (parse_lock(text, &lock))
        REQUIRE(lock.pid >= -1 && strchr(text, '\n'));
    const char *value = parse_find_field(text, "Uid");
    REQUIRE(!value || fuzz_inside(value, 0, text, strlen(text)));
}

static void fuzz_sockets(const char *text) {
    Buffer name = {0};
    uint64_t inode;
    if (parse_inet_socket(text, true, &inode, &name))
        REQUIRE(strchr(name.data, ':') && name.length < 200);
    if (parse_unix_socket(text, &inode, &name))
        REQUIRE(!strchr(buffer_text(&name), '\n'));
    buffer_free(&name);
}

static void fuzz_cmdline(Buffer *text) {
    uint32_t start = 0;
    uint32_t end = 0;
    parse_cmdline(text, &start, &end);
    REQUIRE(start <= end && end <= text->length && strlen(text->data) == text->length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    fuzz_name(text);
    fuzz_kernel_stat(text);
    fuzz_meminfo(text);
    fuzz_cgroup(text);
    fuzz_fields(text);
    fuzz_sockets(text);
    free(text);

    Buffer bytes = {alloc_array(size + 1, 1), size, size + 1};
    memcpy(bytes.data, data, size);
    fuzz_stat(&bytes);
    fuzz_cmdline(&bytes);
    buffer_free(&bytes);
    return 0;
}
