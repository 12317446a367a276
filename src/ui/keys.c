#include "ui/keys.h"

#include "base/alloc.h"
#include "engine/process.h"
#include "ui/actions/actions.h"
#include "ui/past/time_keys.h"
#include "ui/table/selection.h"
#include "ui/widgets/chrome.h"

#include <stdio.h>

/* clang-format off */
const Binding key_table[] = {
    {"Moving", "Up Down", "select a row; also PgUp, PgDn, Home, End and the mouse", {0}, NULL, 0, NULL, false},
    {NULL, "Left", "scroll the columns and the command left", {INPUT_LEFT}, action_scroll, -1, NULL, false},
    {NULL, "Right", "scroll them right", {INPUT_RIGHT}, action_scroll, 1, NULL, false},
    {NULL, "^ Ctrl-A", "scroll to the start", {'^', INPUT_CONTROL('A')}, action_scroll, -SCROLL_ALL, NULL, false},
    {NULL, "$ Ctrl-E", "scroll to the end", {'$', INPUT_CONTROL('E')}, action_scroll, SCROLL_ALL, NULL, false},
    {NULL, "Tab", "next screen", {INPUT_TAB, INPUT_PICK_TAB}, action_switch_screen, 1, NULL, false},
    {NULL, "Shift-Tab", "previous screen", {INPUT_BACK_TAB}, action_switch_screen, -1, NULL, false},

    {"Finding", "F3 /", "search; F3 again finds the next", {INPUT_F(3), '/'}, action_search, 0, "Search", false},
    {NULL, "F4 \\", "filter: a|b matches either, !word excludes", {INPUT_F(4), '\\'}, action_filter, 0, "Filter", false},
    {NULL, "0-9", "go to a PID", {0}, NULL, 0, NULL, false},
    {NULL, "u", "show one user's processes", {'u'}, action_choose_user, 0, NULL, false},
    {NULL, "F", "follow the selected process", {'F'}, action_follow, 0, NULL, false},
    {NULL, "Z", "pause", {'Z'}, action_pause, 0, NULL, false},

    {"Sorting", "L", "by L1D read misses; again, by cache misses", {'L'}, action_sort_by_misses, 0, NULL, false},
    {NULL, "F6 < >", "by any column", {INPUT_F(6), '<', '>', ',', '.'}, action_choose_sort, 0, "SortBy", false},
    {NULL, "P", "by CPU", {'P'}, action_sort, SORT_BY_CPU, NULL, false},
    {NULL, "M", "by memory", {'M'}, action_sort, SORT_BY_MEMORY, NULL, false},
    {NULL, "T", "by CPU time", {'T'}, action_sort, SORT_BY_TIME, NULL, false},
    {NULL, "N", "by PID", {'N'}, action_sort, SORT_BY_PID, NULL, false},
    {NULL, "I", "invert the order; so does a second click on a title", {'I', INPUT_PICK_TITLE}, action_invert, 0, NULL, false},

    {"Counters", "d", "show rates, deltas or totals", {'d'}, action_cycle_option, OPTION_COUNTS, NULL, false},
    {NULL, "R", "start the totals again", {'R'}, action_reset_totals, 0, NULL, false},
    {NULL, "A", "count system-wide, to see all that runs; or per process", {'A'}, action_switch_counting, 0, NULL, false},
    {NULL, "g", "group by name (comm), user, cgroup or, after A, CPU", {'g'}, action_cycle_group, 0, NULL, false},
    {NULL, "Enter", "every counter and thread of the process; or a second click", {INPUT_ENTER}, action_detail, 0, NULL, false},
    {NULL, "f", "functions and flame graph, for the sorted column or the verdict", {'f'}, action_hotspots, 0, NULL, false},
    {NULL, "b", "the stacks in which its threads block", {'b'}, action_blocking, 0, NULL, false},
    {NULL, "W", "the whole machine's hottest functions", {'W'}, action_machine_hotspots, 0, NULL, false},

    {"Time", "(", "step back to the refresh before", {'('}, action_step_time, -1, NULL, false},
    {NULL, ")", "step forward", {')'}, action_step_time, 1, NULL, false},
    {NULL, "{", "go back to a peak of the sorted column; or click the timeline", {'{'}, action_find_peak, -1, NULL, false},
    {NULL, "}", "go forward to one", {'}'}, action_find_peak, 1, NULL, false},
    {NULL, "z", "zoom the timeline in; on it, ! marks a gap and K an OOM kill", {'z'}, action_zoom_time, 1, NULL, false},
    {NULL, "o", "zoom it out", {'o'}, action_zoom_time, -1, NULL, false},
    {NULL, "@", "go to a time", {'@'}, action_go_to_time, 0, NULL, false},
    {NULL, "B", "show changes from this moment or, in the present, from the oldest", {'B'}, action_set_baseline, 0, NULL, false},
    {NULL, "Esc", "return to now, or go to the end of a recording", {INPUT_ESCAPE}, action_return_to_now, 0, NULL, false},

    {"Showing", "F5 t", "tree", {INPUT_F(5), 't'}, action_cycle_option, OPTION_TREE, "Tree", false},
    {NULL, "+ - =", "open or close a branch or a group", {'+', '-', '='}, action_fold, 0, NULL, false},
    {NULL, "*", "open or close them all", {'*'}, action_fold_all, 0, NULL, false},
    {NULL, "H", "user threads", {'H'}, action_cycle_option, OPTION_USER_THREADS, NULL, false},
    {NULL, "K", "kernel threads", {'K'}, action_cycle_option, OPTION_KERNEL_THREADS, NULL, false},
    {NULL, "p", "full paths", {'p'}, action_cycle_option, OPTION_FULL_PATHS, NULL, false},
    {NULL, "m", "the program and the name before the command line", {'m'}, action_cycle_option, OPTION_MERGED_COMMAND, NULL, false},
    {NULL, "O", "processes in containers", {'O'}, action_cycle_option, OPTION_CONTAINERS, NULL, false},
    {NULL, "#", "meters", {'#'}, action_cycle_option, OPTION_SHOW_METERS, NULL, false},
    {NULL, "w", "the whole command line", {'w'}, action_show_command, 0, NULL, false},
    {NULL, "e", "the environment", {'e'}, action_show_environment, 0, NULL, false},
    {NULL, "l", "open files", {'l'}, action_show_files, 0, NULL, false},
    {NULL, "x", "file locks", {'x'}, action_show_locks, 0, NULL, false},
    {NULL, "s", "system calls, through strace", {'s'}, action_trace, 0, NULL, true},

    {"Acting on the tagged processes, or the selected one", "Space", "tag or untag", {' '}, action_tag, 0, NULL, true},
    {NULL, "c", "tag it with its descendants", {'c'}, action_tag_family, 0, NULL, true},
    {NULL, "U", "untag all", {'U'}, action_untag_all, 0, NULL, true},
    {NULL, "F7 ]", "lower the nice value, which takes privilege", {INPUT_F(7), ']'}, action_renice, -1, "Nice-", true},
    {NULL, "F8 [", "raise the nice value", {INPUT_F(8), '['}, action_renice, 1, "Nice+", true},
    {NULL, "F9 k", "send a signal", {INPUT_F(9), 'k'}, action_choose_signal, 0, "Kill", true},
    {NULL, "a", "choose its CPUs", {'a'}, action_choose_affinity, 0, NULL, true},
    {NULL, "i", "choose its I/O priority", {'i'}, action_choose_io_priority, 0, NULL, true},
    {NULL, "Y", "choose its scheduling policy", {'Y'}, action_choose_policy, 0, NULL, true},

    {"Other", "F1 h ?", "this help", {INPUT_F(1), 'h', '?'}, action_help, 0, "Help", false},
    {NULL, "F2 S C", "Setup: counters, columns, events, screens, meters", {INPUT_F(2), 'S', 'C'}, action_setup, 0, "Setup", false},
    {NULL, "Ctrl-L", "draw the screen again", {0}, NULL, 0, NULL, false},
    {NULL, "F10 q", "quit", {INPUT_F(10), 'q'}, action_quit, 0, "Quit", false},
};
/* clang-format on */

const size_t key_table_count = LENGTH(key_table);

/* htop's keys that do nothing here. */
static const struct {
    uint32_t code;
    const char *meaning;
} lacking_keys[] = {
    {INPUT_F(19), "lowers the nice value of an autogroup"},
    {INPUT_F(20), "raises the nice value of an autogroup"},
    {INPUT_BACKSPACE, "closes the parent's branch"},
};

static void say_if_lacking(Ui *ui, uint32_t code) {
    for (size_t i = 0; i < LENGTH(lacking_keys); i++)
        if (lacking_keys[i].code == code)
            ui_say(ui, LOOK_WARNING, "pmutop lacks htop's key that %s. F1 lists the keys.",
                   lacking_keys[i].meaning);
}

static const Binding *find_binding(uint32_t code) {
    for (size_t i = 0; i < key_table_count; i++)
        for (size_t j = 0; j < BINDING_CODES_MAX; j++)
            if (key_table[i].codes[j] == code)
                return &key_table[i];
    return NULL;
}

void keys_dispatch(Ui *ui, Input input) {
    if (input.code >= '0' && input.code <= '9') {
        action_type_pid(ui, input, 0);
        return;
    }
    ui->table.typed_pid = 0;
    if (input.code == INPUT_PICK_ROW && ui->table.anchored && input.index == ui->table.list.cursor)
        input.code = INPUT_ENTER;
    const Binding *binding = selection_move(ui, input) ? NULL : find_binding(input.code);
    if (binding && input.arrival == ARRIVAL_BURST && binding->action != action_search &&
        binding->action != action_filter)
        ui_refuse_paste(ui);
    else if (binding && binding->acts && ui->readonly)
        ui_say(ui, LOOK_WARNING, "That key is turned off by --readonly.");
    else if (binding && binding->acts && engine_why_read_only(ui->engine))
        ui_say(ui, LOOK_WARNING, "Cannot act on processes: %s.", engine_why_read_only(ui->engine));
    else if (binding && !time_keys_refuse(ui, binding->action))
        binding->action(ui, input, binding->argument);
    else
        say_if_lacking(ui, input.code);
}

void keys_draw_bar(const Ui *ui, Pen *pen) {
    enum { FUNCTION_KEYS = 10 };
    const bool may_act = !ui->readonly && !engine_snapshot(ui->engine)->past;
    for (uint32_t number = 1; number <= FUNCTION_KEYS; number++) {
        const Binding *binding = find_binding(INPUT_F(number));
        char key[8];
        snprintf(key, sizeof key, "F%u", number);
        BarItem item = {key, binding->acts && !may_act ? "" : binding->bar_label, INPUT_F(number)};
        if (binding->action == action_filter && ui->filter.length)
            item.label = "FILTER";
        if (binding->action == action_cycle_option && ui_option(ui, OPTION_TREE))
            item.label = "List";
        chrome_draw_bar_item(pen, &item);
    }
}
