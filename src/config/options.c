/* The table of options, and their values as text. */
#include "config/settings.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "base/number.h"
#include "table/row.h"

#include <inttypes.h>
#include <strings.h>

static const char *const color_schemes[] = {"dark", "light", "monochrome"};

#define FLAG(key, label, initial)                                                                  \
    { key, label, OPTION_IS_FLAG, initial, 0, 1, NULL }

const Option option_table[OPTION_COUNT] = {
    [OPTION_DELAY] = {"delay", "Time between refreshes", OPTION_IS_DELAY, 1500, DELAY_MIN_MS,
                      DELAY_MAX_MS, NULL},
    [OPTION_IDLE_RATE] = {"idle_rate", "Re-read idle processes every Nth refresh", OPTION_IS_NUMBER,
                          15, 1, 10000, NULL},
    [OPTION_COUNTS] = {"counts", "Show events as", OPTION_IS_CHOICE, COUNTS_RATE, 0, COUNTS_TOTAL,
                       count_mode_names},
    [OPTION_SYSTEM_WIDE] = FLAG("system_wide", "Count system-wide", false),
    [OPTION_TREE] = FLAG("tree", "Tree view", false),
    [OPTION_KERNEL_THREADS] = FLAG("kernel_threads", "Show kernel threads", false),
    [OPTION_USER_THREADS] = FLAG("user_threads", "Show user threads", false),
    [OPTION_FULL_PATHS] = FLAG("full_paths", "Show the full path of programs", true),
    [OPTION_MERGED_COMMAND] =
        FLAG("merged_command", "Show the program and the name in the command", false),
    [OPTION_CONTAINERS] = FLAG("containers", "Show processes in containers", true),
    [OPTION_HIGHLIGHT_REPLACED] =
        FLAG("highlight_replaced", "Mark programs and libraries that were replaced", true),
    [OPTION_HIGHLIGHT_PROGRAM] = FLAG("highlight_program", "Highlight the program's name", true),
    [OPTION_HIGHLIGHT_CHANGES] =
        FLAG("highlight_changes", "Highlight new and ended processes", false),
    [OPTION_DIM_OTHER_USERS] = FLAG("dim_other_users", "Dim the processes of other users", false),
    [OPTION_CPUS_FROM_ONE] = FLAG("cpus_from_one", "Number CPUs from 1", false),
    [OPTION_CPU_FREQUENCY] = FLAG("show_cpu_frequency", "Show each CPU's frequency", false),
    [OPTION_CPU_IPC] = FLAG("cpu_ipc", "Show each CPU's IPC, counting system-wide", false),
    [OPTION_MEMORY_WAIT] =
        FLAG("memory_wait", "Show MEMWAIT% where misses cannot be counted", true),
    [OPTION_SHOW_METERS] = FLAG("show_meters", "Show the meters", true),
    [OPTION_HEADER_LAYOUT] = {"header_layout", "Columns of the header, with their widths",
                              OPTION_IS_CHOICE, HEADER_LAYOUT_AUTO, 0, HEADER_LAYOUT_COUNT - 1,
                              header_layout_names},
    [OPTION_MOUSE] = FLAG("mouse", "Use the mouse", true),
    [OPTION_HISTORY_MINUTES] = {"history_minutes", "Minutes of history to keep", OPTION_IS_NUMBER,
                                10, 1, 10000, NULL},
    [OPTION_HISTORY_MEMORY] = {"history_memory", "MiB for history at most; 0 turns it off",
                               OPTION_IS_NUMBER, 32, 0, 4000, NULL},
    [OPTION_HISTORY_SAMPLES] = FLAG("history_samples", "Keep samples in history, for f", true),
    [OPTION_COLORS] = {"colors", "Colours", OPTION_IS_CHOICE, COLORS_DARK, 0, COLORS_MONOCHROME,
                       color_schemes},
};

bool option_parse_flag(const char *text, bool *flag, Error *error) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2 == 1;
            return true;
        }
    }
    return error_set(error, "'%.80s' is neither yes nor no", text);
}

static bool parse_choice(const Option *option, const char *text, int32_t *value, Error *error) {
    const int choice = nearest_choose(text, option->choices, (size_t)option->most + 1, error);
    *value = choice < 0 ? *value : choice;
    return choice >= 0;
}

bool option_parse(OptionId id, const char *text, int32_t *value, Error *error) {
    const Option *option = &option_table[id];
    if (option->type == OPTION_IS_DELAY)
        return number_parse_delay(text, value, error);
    if (option->type == OPTION_IS_CHOICE)
        return parse_choice(option, text, value, error);
    int64_t number = 0;
    bool flag = false;
    const bool is_flag = option->type == OPTION_IS_FLAG;
    const bool parsed = is_flag ? option_parse_flag(text, &flag, error)
                                : number_parse(text, option->least, option->most, &number, error);
    if (parsed)
        *value = is_flag ? flag : (int32_t)number;
    return parsed;
}

void option_format(OptionId id, int32_t value, Buffer *out) {
    const Option *option = &option_table[id];
    if (option->type == OPTION_IS_DELAY)
        buffer_format(out, "%.8gs", value / 1000.0);
    else if (option->type == OPTION_IS_NUMBER)
        buffer_format(out, "%" PRId32, value);
    else if (option->type == OPTION_IS_CHOICE)
        buffer_add(out, option->choices[value]);
    else
        buffer_add(out, value ? "yes" : "no");
}
