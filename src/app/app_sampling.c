/* What --hotspots and a recorder's stacks both sample. */
#include "app/app.h"

Selection app_sampled_processes(const App *app) {
    if (app->command)
        return (Selection){.command = command_pid(app->command)};
    const Options *options = &app->options;
    Selection selection = options->hotspots.pid_count ? options->hotspots : options->selection;
    selection.descendants = options->selection.descendants;
    return selection;
}
