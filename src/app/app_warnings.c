/* Warnings wait in a list, since the screen must not be written over. */
#include "app/app.h"

#include <stdarg.h>
#include <stdio.h>

void app_warn(App *app, const char *format, ...) {
    Error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    string_list_add(&app->warnings, warning.message);
}

void app_print_warnings(App *app) {
    for (size_t i = 0; i < app->warnings.count; i++)
        error_print(app->warnings.items[i]);
    string_list_free(&app->warnings);
}
