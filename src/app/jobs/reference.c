#include "app/jobs/jobs.h"

#include "platform/calibration.h"
#include "report/column_list.h"
#include "report/doctor.h"
#include "report/event_list.h"

static Status write_text(App *app) {
    app_print_warnings(app);
    return app_write(app, &app->text) ? STATUS_OK : STATUS_FAILED;
}

Status job_help(App *app) {
    cli_help(&app->text);
    return write_text(app);
}

Status job_version(App *app) {
    buffer_add(&app->text, "pmutop " PACKAGE_VERSION "\n");
    return write_text(app);
}

Status job_list_columns(App *app) {
    column_list_report(engine_catalog(app->engine), &app->text);
    return write_text(app);
}

Status job_list_events(App *app) {
    event_list_report(app->engine, &app->text);
    return write_text(app);
}

Status job_explain_event(App *app) {
    Event event;
    if (!engine_parse_event(app->engine, app->options.job_argument, &event, &app->error))
        return STATUS_WRONG_CALL;
    app->options.format->write_event(&event, &app->text);
    return write_text(app);
}

Status job_doctor(App *app) {
    DoctorFacts facts;
    doctor_gather(live_feed_pmu(app->feed), &facts);
    live_feed_try_system_wide(app->feed);
    Events *events = &engine_catalog(app->engine)->events;
    calibration_check(&events->memory_wait);
    doctor_report(&facts, engine_counting_support(app->engine), events->items, &events->memory_wait,
                  &app->text);
    return write_text(app);
}
