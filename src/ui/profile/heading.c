#include "ui/profile/heading.h"

#include "base/text.h"
#include "table/profile/weight.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NAME_WIDTH_MIN = 16, HEIGHT_FOR_THREADS = 8 };

void heading_draw_subject(Pen pen, const Profile *profile, const char *name) {
    char facts[256];
    char precise[16] = "";
    char lost[32] = "";
    if (profile->precise)
        snprintf(precise, sizeof precise, ", precise %u", profile->precise);
    const char *noun = profile->samples == 1 ? "sample" : "samples";
    if (profile->off_cpu)
        snprintf(facts, sizeof facts, "  off the CPU for %s, summed over threads: %" PRIu64 " %s",
                 weight_text(profile->weight, profile->unit).text, profile->samples, noun);
    else
        snprintf(facts, sizeof facts, "  %.100s (%s)%s: %" PRIu64 " %s", profile->event,
                 profile->scope, precise, profile->samples, noun);
    if (profile->lost)
        snprintf(lost, sizeof lost, ", %" PRIu64 " lost", profile->lost);
    const bool unicode = pen.canvas->unicode;
    pen_take(&pen, 1);
    const int spare = pen_room(&pen) - text_width(facts, unicode) - (int)strlen(lost);
    Pen field = pen_take(
        &pen, clamp(text_width(name, unicode), 0, spare > NAME_WIDTH_MIN ? spare : NAME_WIDTH_MIN));
    pen_write_marked(&field, LOOK_VALUE, name);
    pen_write_marked(&pen, LOOK_LABEL, facts);
    if (pen_room(&pen) > 0)
        pen_write_marked(&pen, LOOK_BAD, lost);
}

static uint64_t cpu_wait_weight(const Profile *profile) {
    for (size_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].kind == FUNCTION_MARKER &&
            strcmp(profile->functions[i].name, MARKER_CPU_WAIT) == 0)
            return profile->functions[i].total;
    return 0;
}

void heading_draw_sums(Pen pen, const ProfileBrowser *browser) {
    const Profile *profile = browser->profile;
    const uint64_t weight = profile->weight;
    char sums[96] = "";
    if (browser->search.length) {
        snprintf(sums, sizeof sums, "matches %.1f%% ", weight_percent(browser->matched, weight));
    } else if (weight && profile->off_cpu) {
        const uint64_t waited = cpu_wait_weight(profile);
        snprintf(sums, sizeof sums, "asleep %.1f%%  CPU wait %.1f%% ",
                 weight_percent(weight - waited, weight), weight_percent(waited, weight));
    } else if (weight && strcmp(profile->scope, scope_name(SCOPE_USER_KERNEL)) == 0) {
        snprintf(sums, sizeof sums, "user %.1f%%  kernel %.1f%% ",
                 weight_percent(profile->kind_weights[FUNCTION_USER], weight),
                 weight_percent(profile->kind_weights[FUNCTION_KERNEL], weight));
    } else if (weight) {
        snprintf(sums, sizeof sums, "%s mode only ", profile->scope);
    }
    char line[128];
    snprintf(line, sizeof line, "covers %.0f%%  %s", weight_coverage_percent(profile), sums);
    const bool fits = (int)strlen(line) < pen_room(&pen);
    pen_write_right(&pen, LOOK_STRONG, weight && profile->counted > 0 && fits ? line : sums);
}

int heading_draw_text(Ui *ui, Rect *area, Look look, const char *text, int lines) {
    static const char more[] = " F1: more ";
    int used = 0;
    for (size_t length; text && *text && used < lines && area->width > 2; text += length) {
        Pen pen = canvas_pen(&ui->canvas, rect_take_top(area, 1), 0);
        length = text_wrap(text, area->width - 2, ui->canvas.unicode);
        pen_tint(&pen, look);
        pen_take(&pen, 1);
        if (++used == lines && text[length]) {
            Pen part = pen_take(&pen, pen_room(&pen) - (int)strlen(more));
            pen_write_marked(&part, look, text);
            pen_write(&pen, look, more);
        } else {
            pen_write_part(&pen, look, text, length);
        }
    }
    return used;
}

void heading_draw_notices(Ui *ui, const Profile *profile, int lines, Rect *area) {
    lines -= heading_draw_text(ui, area, LOOK_FOLLOWED, profile->fallback,
                               profile->notices ? (lines + 1) / 2 : lines);
    heading_draw_text(ui, area, LOOK_WARNING, profile->notices, lines);
}

void heading_draw_threads(Ui *ui, const Profile *profile, Rect *area) {
    const WaitProfile *waits = &profile->waits;
    const bool has_idle = waits->idle > profile->weight / 100;
    if ((waits->thread_count < 2 && !has_idle) || area->height < HEIGHT_FOR_THREADS)
        return;
    Pen pen = canvas_pen(&ui->canvas, rect_take_top(area, 1), 0);
    pen_write(&pen, LOOK_LABEL, " Threads: ");
    pen_write_marked(&pen, LOOK_VALUE, waits->chosen_thread ? waits->chosen_thread : "all");
    pen_write(&pen, LOOK_LABEL, waits->chosen_thread ? " (t: next, T: all)" : " (t: choose)");
    if (has_idle && (waits->folded || !waits->choice.folds_idle))
        pen_format(&pen, LOOK_LABEL, "   Idle: %s, %s",
                   weight_text(waits->idle, profile->unit).text,
                   waits->folded ? "folded (I: show)" : "shown (I: fold)");
}
