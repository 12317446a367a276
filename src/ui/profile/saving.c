#include "ui/profile/saving.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "table/format.h"
#include "ui/widgets/prompt.h"

#include <stdio.h>

bool saving_finish(Ui *ui, ProfileView *view) {
    if (!view->saving)
        return true;
    Error error;
    const bool saved = ui->saver->end(view->saving, &error);
    view->saving = NULL;
    if (saved) {
        ui_say(ui, LOOK_GOOD, "Saved %s.", view->saving_path);
    } else {
        ui_say(ui, LOOK_BAD, "Not saved: %s.", error.message);
        string_list_add(ui->warnings, error.message);
    }
    return saved;
}

/* A picture is looked at later and elsewhere, so its title gets the program's name and the time. */
static const Profile *titled_for_saving(ProfileView *view) {
    const ProfileFocus *focus = &view->range.focus;
    const Period past = period_length(focus->range) > 0 ? focus->range : focus->window;
    const ProfileTarget *target = profile_view_target(view, view->mode);
    view->saved = *view->browser.profile;
    if (!text_ends_with(view->saving_path, ".svg"))
        return &view->saved;
    buffer_truncate(&view->saved_title, 0);
    buffer_format(&view->saved_title, "%s at %s",
                  target->machine ? "the whole machine" : target->name,
                  format_date_and_time(view->range.is_past ? past.last : clock_calendar()).text);
    view->saved.target = view->saved_title.data;
    return &view->saved;
}

static void react_to_name(Ui *ui, PromptEvent event, Input input) {
    (void)input;
    ProfileView *view = (ProfileView *)ui->view;
    if (event != PROMPT_DONE || !ui->prompt.text.length)
        return;
    Error error;
    if (!saving_finish(ui, view))
        return;
    alloc_assign(&view->saving_path, ui->prompt.text.data);
    view->saving = ui->saver->begin(titled_for_saving(view),
                                    view->comparison.on ? &view->comparison.diff : NULL,
                                    view->saving_path, &error);
    if (view->saving) {
        ui_say(ui, LOOK_PLAIN, "Saving %s...", view->saving_path);
    } else {
        ui_say(ui, LOOK_BAD, "Not saved: %s.", error.message);
        prompt_open(ui, "Save as", view->saving_path, prompt_plain_bar, react_to_name);
    }
}

void saving_ask_for_name(Ui *ui, const Profile *profile) {
    char name[48] = "pmutop.svg";
    if (profile->pid)
        snprintf(name, sizeof name, "pmutop-%d.svg", profile->pid);
    prompt_open(ui, "Save as", name, prompt_plain_bar, react_to_name);
    ui->prompt.offered = true;
    ui_say(ui, LOOK_PLAIN,
           ".svg gives a flame graph, and .folded the stacks. Also .json and .pprof.");
}
