#include "ui/actions/actions.h"
#include "ui/table/selection.h"
#include "ui/widgets/pager.h"

/* With no `source`, it stays empty. */
static Pager *open_for_selection(Ui *ui, const char *subject, const PagerSource *source) {
    const Task *task = selection_task(ui);
    if (!task)
        return NULL;
    const Task *process = task->process;
    Pager *pager = pager_open(ui, " %s of %d (%s)", subject, process->key.pid, process->comm);
    pager->process = process->key;
    if (source)
        pager_load(ui, pager, source);
    return pager;
}

ACTION(action_show_command) {
    Pager *pager = open_for_selection(ui, "Command", NULL);
    if (pager)
        string_list_add(&pager->lines,
                        task_command(snapshot_find(engine_snapshot(ui->engine), pager->process)));
}

ACTION(action_show_environment) {
    static const PagerSource source = {TOPIC_ENVIRONMENT, NULL,
                                       "Waiting for the process's memory map...", "Cannot read it",
                                       false};
    open_for_selection(ui, "Environment", &source);
}

ACTION(action_show_files) {
    static const PagerSource source = {TOPIC_FILES, "    FD MODE       OFFSET  FILE", "Reading...",
                                       "Cannot list them", false};
    open_for_selection(ui, "Open files", &source);
}

ACTION(action_show_locks) {
    static const PagerSource source = {TOPIC_LOCKS,
                                       "    FD KIND   MODE         START          END  FILE",
                                       "Reading...", "Cannot list them", false};
    open_for_selection(ui, "File locks", &source);
}

ACTION(action_trace) {
    static const PagerSource source = {TOPIC_TRACE, NULL,
                                       "strace slows the process down until you leave.",
                                       "Cannot trace it", true};
    open_for_selection(ui, "System calls", &source);
}
