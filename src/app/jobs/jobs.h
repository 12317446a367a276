/* The things that a run can be asked to do. One that fails leaves its message in `app->error`. */
#pragma once

#include "app/app.h"

Status job_screen(App *app);
Status job_batch(App *app);
/* Changes the plan from what the screen would show to what a report holds. */
void job_adapt_plan(App *app);
/* Whether the reports say how processes ended, so that those need rows. */
bool job_shows_endings(App *app);
Status job_replay(App *app);
Status job_summary(App *app);
Status job_hotspots(App *app);
Status job_past_hotspots(App *app);
Status job_compare(App *app);
Status job_import(App *app);
Status job_self_test(App *app);

/* reference.c */
Status job_help(App *app);
Status job_version(App *app);
Status job_list_columns(App *app);
Status job_list_events(App *app);
Status job_explain_event(App *app);
Status job_doctor(App *app);

/* Waits for the command, writes its summary, and returns the exit status. `status` is what the
 * job returned. */
int job_finish_command(App *app, Status status);
