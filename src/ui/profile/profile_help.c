#include "ui/profile/profile_help.h"

#include "base/alloc.h"
#include "ui/widgets/pager.h"

#include <stdlib.h>

enum { KEYS_WIDTH = 14 };

static const struct {
    const char *heading, *keys, *help;
} key_help[] = {
    {"In every view", "Tab", "next view; also Shift-Tab, and 1 to 4"},
    {NULL, "a", "the selected function's source and instructions"},
    {NULL, "F3 /", "search; F3 again finds the next, Shift-F3 the one before"},
    {NULL, "b", "where threads block; again, where they run"},
    {NULL, "W", "the whole machine; again, what was selected"},
    {NULL, "i", "show the Python interpreter's own frames; again, hide them"},
    {NULL, "R", "start again"},
    {NULL, "Z", "hold the picture still, while the sampling goes on"},
    {NULL, "e", "sample another event"},
    {NULL, "B", "make this the baseline of the flame graph; again, stop comparing"},
    {NULL, "s", "save as .svg, .json, .pprof, or else as folded stacks"},
    {NULL, "Esc q f", "back to the table"},
    {NULL, "covers", "the share of the CPU time, or of the events, that has samples"},
    {"Timeline", "{ }", "select the busiest time; two clicks select what lies between"},
    {NULL, "( ) [ ]", "move the range; halve or double it"},
    {NULL, "=", "all the time again"},
    {NULL, "z o", "zoom in; zoom out, which reads more of a recording"},
    {"Functions", "OWN", "the share of the function's own code"},
    {NULL, "TOTAL", "the same with all that it calls"},
    {NULL, "F6 < >", "sort by the other share"},
    {NULL, "L", "weigh by the estimated wait for memory; again, by time"},
    {NULL, "Enter", "its callers; or a second click"},
    {"Callers", "OF IT", "the share of the function's total; recursion can add up to more"},
    {NULL, "OF ALL", "the share of the whole profile"},
    {NULL, "Enter Right", "go to the selected caller or callee"},
    {NULL, "Backspace", "go back; also Left"},
    {"Flame graph", "Up Down",
     "the caller; the heaviest callee. End follows those to the hot spot"},
    {NULL, "Left Right", "the frame beside it. They are in order of name, not of time"},
    {NULL, "Enter +", "zoom in; or a second click"},
    {NULL, "Backspace -", "zoom out a step; Esc zooms out all the way"},
    {NULL, "Colours", "yellow or - user; green inlined; blue or = kernel; * a match"},
    {"Data", "~MEMWAIT", "the part of SHARE that waited for data beyond L2, as an estimate"},
    {NULL, "~REACH", "the bytes that the accesses range over, as an estimate"},
    {NULL, "FITS", "the smallest cache that holds so much, or else RAM"},
    {NULL, "SHARING", "threads use one cache line: the same bytes if true, others if false"},
    {NULL, "Enter", "the code of the function that uses it most"},
    {"Waits", "Enter", "the callers of the function that waited longest"},
    {NULL, "HELD IN", "where the lock was released, or its holder slept, by the waiting it caused"},
    {"Off the CPU", "t T", "only the next thread or pool; all threads again"},
    {NULL, "I", "show the threads that have been idle since the start; again, fold them"},
    {"Code", "Enter", "from the source to the instructions, and back"},
    {NULL, "n N", "the next line that has samples; the one before"},
};

/* It may be longer than pager_add() takes. */
static void add_notice(Pager *pager, const char *term, const char *text) {
    if (!text)
        return;
    char *line = alloc_format("  %-*s%s", KEYS_WIDTH - 2, term, text);
    string_list_add(&pager->lines, line);
    free(line);
}

void profile_help_open(Ui *ui, const Profile *profile) {
    Pager *pager = pager_open(ui, " Reading a profile");
    pager->term_width = KEYS_WIDTH;
    if (profile->fallback || profile->notices)
        pager_add(pager, "About this one");
    add_notice(pager, "Warning", profile->fallback);
    add_notice(pager, "Note", profile->notices);
    for (size_t i = 0; i < LENGTH(key_help); i++) {
        if (key_help[i].heading)
            pager_add(pager, "%s", key_help[i].heading);
        pager_add(pager, "  %-*s%s", KEYS_WIDTH - 2, key_help[i].keys, key_help[i].help);
    }
}
