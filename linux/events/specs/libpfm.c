#include "events/specs/libpfm.h"

#if HAVE_LIBPFM

#include "base/alloc.h"
#include "base/library.h"
#include "platform/privileges.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The installed library may be newer than its header was, and know more PMUs. */
enum { PMUS_MAX = 4096 };

/* clang-format off */
#define LIBPFM_FUNCTIONS(EACH) \
    EACH(pfm_initialize) EACH(pfm_terminate) EACH(pfm_strerror) EACH(pfm_find_event) \
    EACH(pfm_get_pmu_info) EACH(pfm_get_event_next) EACH(pfm_get_event_info) \
    EACH(pfm_get_event_attr_info) EACH(pfm_get_os_event_encoding)
/* clang-format on */

typedef struct LibpfmCalls {
    void *library;
    LIBPFM_FUNCTIONS(LIBRARY_MEMBER)
} Calls;

static bool start(Calls *calls) {
    /* With this the library also knows other CPUs' events, which tells them from misspellings. */
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    void *library = calls->library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    return library LIBPFM_FUNCTIONS(LIBRARY_BIND) && calls->pfm_initialize() == PFM_SUCCESS;
}

static const Calls *load(Libpfm *libpfm) {
    if (libpfm->tried)
        return libpfm->calls;
    libpfm->tried = true;
    Calls calls = {0};
    privileges_suspend();
    const bool started = start(&calls);
    privileges_resume();
    if (started) {
        libpfm->calls = alloc_array(1, sizeof calls);
        *libpfm->calls = calls;
    } else if (calls.library) {
        dlclose(calls.library);
    }
    return libpfm->calls;
}

void libpfm_close(Libpfm *libpfm) {
    if (libpfm->calls) {
        libpfm->calls->pfm_terminate();
        dlclose(libpfm->calls->library);
    }
    free(libpfm->calls);
    *libpfm = (Libpfm){0};
}

static bool get_pmu(const Calls *calls, int number, pfm_pmu_info_t *pmu) {
    *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
    return calls->pfm_get_pmu_info((pfm_pmu_t)number, pmu) == PFM_SUCCESS;
}

static bool get_event(const Calls *calls, int index, pfm_event_info_t *event) {
    *event = (pfm_event_info_t){.size = sizeof *event};
    return calls->pfm_get_event_info(index, PFM_OS_PERF_EVENT, event) == PFM_SUCCESS;
}

static bool get_attribute(const Calls *calls, const pfm_event_info_t *event, int index,
                          pfm_event_attr_info_t *attribute) {
    *attribute = (pfm_event_attr_info_t){.size = sizeof *attribute};
    return index < event->nattrs &&
           calls->pfm_get_event_attr_info(event->idx, index, PFM_OS_PERF_EVENT, attribute) ==
               PFM_SUCCESS;
}

/* Where the unit masks and modifiers of [PMU::]EVENT[:MASK...] start. */
static size_t attributes_offset(const char *name) {
    const char *prefix = strstr(name, "::");
    const size_t start = prefix ? (size_t)(prefix - name) + 2 : 0;
    return start + strcspn(name + start, ":.");
}

/* Finds the attribute named `nearest->typed`. If there is none, `nearest` has the closest name. */
static bool find_attribute(const Calls *calls, const pfm_event_info_t *event, Nearest *nearest,
                           pfm_event_attr_info_t *attribute) {
    for (int i = 0; get_attribute(calls, event, i, attribute); i++) {
        if (strcasecmp(attribute->name, nearest->typed) == 0)
            return true;
        nearest_offer(nearest, attribute->name);
    }
    return false;
}

static void explain_failure(const Calls *calls, const pfm_event_info_t *event, const Spec *spec,
                            int failure, Error *error) {
    const size_t first = attributes_offset(spec->name);
    for (size_t at = first; spec->name[at]; at += strcspn(spec->name + at, ":.")) {
        at++;
        char part[sizeof spec->name];
        snprintf(part, sizeof part, "%.*s", (int)strcspn(spec->name + at, ":.="), spec->name + at);
        Nearest nearest = {.typed = part};
        pfm_event_attr_info_t attribute;
        if (!find_attribute(calls, event, &nearest, &attribute)) {
            error_at(error, spec->text, at, "%s has no unit mask or modifier '%s'%s", event->name,
                     part, nearest_hint(&nearest, "'"));
            return;
        }
    }
    pfm_event_attr_info_t mask;
    if (failure == PFM_ERR_UMASK && get_attribute(calls, event, 0, &mask))
        error_at(error, spec->text, first, "it needs a unit mask, as in %s.%s", event->name,
                 mask.name);
    else
        error_at(error, spec->text, first, "%s", calls->pfm_strerror(failure));
}

/* If the name has exactly one unit mask, its description is more specific than the event's. */
static const char *describe(const Calls *calls, const pfm_event_info_t *event, const char *name) {
    const char *rest = name + attributes_offset(name);
    Nearest nearest = {.typed = *rest ? rest + 1 : rest};
    pfm_event_attr_info_t mask;
    return find_attribute(calls, event, &nearest, &mask) && mask.type == PFM_ATTR_UMASK
               ? mask.desc
               : event->desc;
}

static int get_encoding(const Calls *calls, const char *name, struct perf_event_attr *attributes) {
    *attributes = (struct perf_event_attr){0};
    pfm_perf_encode_arg_t request = {.attr = attributes, .size = sizeof request};
    return calls->pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
}

/* `name` is the spec's, perhaps with a PMU before it. */
static LibpfmResult encode(const Calls *calls, const char *name, const Spec *spec,
                           LibpfmEvent *found, Error *error) {
    char bare[2 * sizeof spec->name];
    snprintf(bare, sizeof bare, "%.*s", (int)attributes_offset(name), name);
    pfm_event_info_t event;
    pfm_pmu_info_t pmu;
    if (!get_event(calls, calls->pfm_find_event(bare), &event) ||
        !get_pmu(calls, (int)event.pmu, &pmu))
        return LIBPFM_UNKNOWN;

    struct perf_event_attr attributes;
    const int result = get_encoding(calls, name, &attributes);
    /* The library looks up an uncore PMU's type in sysfs. */
    const bool absent = result == PFM_ERR_NOTSUPP;
    if (result != PFM_SUCCESS && !absent) {
        explain_failure(calls, &event, spec, result, error);
        return LIBPFM_WRONG;
    }
    *found = (LibpfmEvent){
        .code = {attributes.type, attributes.config, attributes.config1, attributes.config2}};
    if (attributes.exclude_user != attributes.exclude_kernel)
        found->modes = attributes.exclude_user ? MODE_KERNEL : MODE_USER;
    snprintf(found->pmu, sizeof found->pmu, "%s", pmu.name);
    snprintf(found->meaning, sizeof found->meaning, "%s", describe(calls, &event, name));
    return pmu.is_present && !absent ? LIBPFM_FOUND : LIBPFM_ELSEWHERE;
}

LibpfmResult libpfm_encode(Libpfm *libpfm, const Spec *spec, LibpfmEvent *event, Error *error) {
    const Calls *calls = load(libpfm);
    if (!calls)
        return LIBPFM_UNKNOWN;
    LibpfmResult best = encode(calls, spec->name, spec, event, error);
    if (strstr(spec->name, "::"))
        return best;
    for (int number = PMUS_MAX; number-- > 0 && best < LIBPFM_ELSEWHERE;) {
        pfm_pmu_info_t pmu;
        if (!get_pmu(calls, number, &pmu) || pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        char name[2 * sizeof spec->name];
        snprintf(name, sizeof name, "%s::%s", pmu.name, spec->name);
        Error complaint;
        const LibpfmResult result = encode(calls, name, spec, event, &complaint);
        if (result == LIBPFM_WRONG && best == LIBPFM_UNKNOWN)
            *error = complaint;
        if (result > best)
            best = result;
    }
    return best;
}

static void list_event(const Calls *calls, const pfm_event_info_t *event, const char *source,
                       EventVisitor *visit, void *context) {
    bool masked = false;
    pfm_event_attr_info_t mask;
    for (int i = 0; get_attribute(calls, event, i, &mask); i++) {
        if (mask.type != PFM_ATTR_UMASK)
            continue;
        char spec[EVENT_SPEC_MAX + 1];
        snprintf(spec, sizeof spec, "%s.%s", event->name, mask.name);
        visit(context, &(EventListing){spec, source, mask.desc});
        masked = true;
    }
    /* Some tables hold events whose unit masks all belong to another model. */
    struct perf_event_attr attributes;
    if (!masked && get_encoding(calls, event->name, &attributes) == PFM_SUCCESS)
        visit(context, &(EventListing){event->name, source, event->desc});
}

void libpfm_list(Libpfm *libpfm, EventVisitor *visit, void *context) {
    const Calls *calls = load(libpfm);
    for (int number = 0; calls && number < PMUS_MAX; number++) {
        pfm_pmu_info_t pmu;
        if (!get_pmu(calls, number, &pmu) || !pmu.is_present || pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        pfm_event_info_t event;
        for (int i = pmu.first_event; get_event(calls, i, &event); i = calls->pfm_get_event_next(i))
            list_event(calls, &event, pmu.name, visit, context);
    }
}

void libpfm_suggest(Libpfm *libpfm, const char *name, Nearest *nearest) {
    char *bare = alloc_substring(name, attributes_offset(name));
    nearest->typed = bare;
    const Calls *calls = load(libpfm);
    for (int number = 0; calls && number < PMUS_MAX; number++) {
        pfm_pmu_info_t pmu;
        if (!get_pmu(calls, number, &pmu) || pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        pfm_event_info_t event;
        for (int i = pmu.first_event; get_event(calls, i, &event);
             i = calls->pfm_get_event_next(i)) {
            char offered[sizeof nearest->name];
            snprintf(offered, sizeof offered, "%s::%s", pmu.name, event.name);
            nearest_offer(nearest, offered);
        }
    }
    nearest->typed = name;
    free(bare);
}

#else

void libpfm_suggest(Libpfm *libpfm, const char *name, Nearest *nearest) {
    (void)libpfm, (void)name, (void)nearest;
}

LibpfmResult libpfm_encode(Libpfm *libpfm, const Spec *spec, LibpfmEvent *event, Error *error) {
    (void)libpfm, (void)spec, (void)event, (void)error;
    return LIBPFM_UNKNOWN;
}

void libpfm_list(Libpfm *libpfm, EventVisitor *visit, void *context) {
    (void)libpfm, (void)visit, (void)context;
}

void libpfm_close(Libpfm *libpfm) {
    (void)libpfm;
}

#endif
