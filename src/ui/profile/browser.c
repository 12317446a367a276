#include "ui/profile/browser.h"

#include "base/alloc.h"
#include "engine/profiler.h"
#include "table/profile/stack_path.h"
#include "table/profile/stack_search.h"

#include <stdlib.h>

void browser_advance(ProfileBrowser *browser, Engine *engine) {
    const Profile *old = browser->profile;
    StackPath frame = {0};
    StackPath zoom = {0};
    if (old) {
        stack_path_set(&frame, old, browser->frame);
        stack_path_set(&zoom, old, browser->zoom);
    }
    const uint32_t chosen = browser->chosen ? browser->chosen->id : UINT32_MAX;
    Annotation *code = &browser->code.annotation;
    const uint32_t annotated = code->function ? code->function->id : UINT32_MAX;
    annotation_free(code);
    const Profile *profile = browser->profile = profiler_profile(engine);
    browser->frame = stack_path_follow(&frame, profile);
    browser->zoom = stack_path_follow(&zoom, profile);
    browser->chosen = stack_function(profile, chosen);
    if (stack_function(profile, annotated))
        *code = annotation_make(profile, stack_function(profile, annotated));
    browser->related = NULL;
    browser_sort(browser);
    browser_match(browser);
}

void browser_free(ProfileBrowser *browser) {
    buffer_free(&browser->search);
    buffer_free(&browser->hint);
    annotation_free(&browser->code.annotation);
    free(browser->order);
    free(browser->calls.items);
    *browser = (ProfileBrowser){0};
}

static uint64_t sort_weight(const ProfileBrowser *browser, const HotFunction *function) {
    if (browser->by_wait)
        return browser->by_total ? function->total_waited : function->waited;
    return browser->by_total ? function->total : function->own;
}

static int heaviest_first(const void *a, const void *b, void *browser) {
    const HotFunction *left = *(const HotFunction *const *)a;
    const HotFunction *right = *(const HotFunction *const *)b;
    if (sort_weight(browser, left) != sort_weight(browser, right))
        return sort_weight(browser, left) < sort_weight(browser, right) ? 1 : -1;
    return (left > right) - (left < right);
}

void browser_sort(ProfileBrowser *browser) {
    const size_t count = browser->profile->function_count;
    browser->order = alloc_resize(browser->order, count + 1, sizeof(HotFunction *));
    for (size_t i = 0; i < count; i++)
        browser->order[i] = &browser->profile->functions[i];
    browser->order[count] = NULL;
    if (browser->by_total || browser->by_wait)
        qsort_r(browser->order, count, sizeof(HotFunction *), heaviest_first, browser);
}

void browser_match(ProfileBrowser *browser) {
    browser->matched = browser->search.length
                           ? stack_search(browser->profile, browser->search.data, 0, false).weight
                           : 0;
}

const HotFunction *browser_function(const ProfileBrowser *browser) {
    return browser->chosen ? browser->chosen : browser->order[0];
}

size_t browser_position(const ProfileBrowser *browser) {
    size_t position = 0;
    while (browser->order[position] != browser_function(browser))
        position++;
    return position;
}

void browser_relate(ProfileBrowser *browser) {
    const HotFunction *function = browser_function(browser);
    if (!function || function == browser->related)
        return;
    const CallEdges around = calls_around(browser->profile, function);
    CallEdges *calls = &browser->calls;
    /* A function that calls itself is in both parts. */
    calls->items = alloc_resize(calls->items, around.count + 1, sizeof(CallEdge));
    calls->count = 0;
    for (CallPart part = PART_CALLERS; part <= PART_CALLEES; part++) {
        const size_t first = calls->count;
        for (size_t i = 0; i < around.count; i++)
            if (function ==
                (part == PART_CALLERS ? around.items[i].callee : around.items[i].caller))
                calls->items[calls->count++] = around.items[i];
        browser->part_counts[part] = calls->count - first;
    }
    browser->part_counts[PART_LINES] = function->line_count;
    browser->related = function;
    free(around.items);
}
