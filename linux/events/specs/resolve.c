/* Turns a parsed spec into the codes that this machine takes, and checks that they open. */
#include "base/alloc.h"
#include "base/text.h"
#include "events/generic.h"
#include "events/pmu.h"
#include "events/specs/terms.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Arm's event numbers: the common ones, which sysfs lists, and then those of caches and TLBs. */
enum { ARM_COMMON_END = 0x40, ARM_CACHE_END = 0x60, ARM_L1D_CACHE = 0x04, ARM_EVENT_MASK = 0xffff };

/* A spec that names one of these PMUs is valid, even if this machine lacks the PMU. */
static const char *const known_pmus[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower",
                                         "msr", "power",    "software", "tracepoint"};
static const char *const known_pmu_prefixes[] = {
    "armv7_", "armv8_", "armv9_", "arm_", "apple_", "amd_", "ibs_", "intel_", "cstate_", "uncore_"};

static void set_modes(Event *event, unsigned modes) {
    event->exclude_user = !(modes & MODE_USER);
    event->exclude_kernel = !(modes & MODE_KERNEL);
    event->exclude_hypervisor = !(modes & MODE_HYPERVISOR);
}

static void set_core_code(const Pmu *pmu, Event *event, size_t core_type, EventCode code) {
    event->runs_on = cores_all(&pmu->cores);
    event->counted_on |= (CoreTypes)(1U << core_type);
    event->codes[core_type] = code;
}

/* For a code whose type names one PMU. */
static void set_pmu_code(const Pmu *pmu, Event *event, EventCode code) {
    for (size_t i = 0; i < pmu->cores.count; i++) {
        if (pmu->cores.items[i].type == code.type) {
            set_core_code(pmu, event, i, code);
            return;
        }
    }
    event->counted_on = 1;
    event->codes[0] = code;
}

static void set_code_on_all_cores(const Pmu *pmu, Event *event, EventCode code) {
    for (size_t i = 0; i < CORE_TYPES_MAX && cores_all(&pmu->cores) >> i; i++)
        set_core_code(pmu, event, i, cores_code_for(&pmu->cores, i, code));
}

static bool is_generic_hardware(EventCode code) {
    return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
}

static void set_named_code(const Pmu *pmu, Event *event, EventCode code, const char *meaning) {
    snprintf(event->meaning, sizeof event->meaning, "%s", meaning);
    if (is_generic_hardware(code))
        set_code_on_all_cores(pmu, event, code);
    else
        set_pmu_code(pmu, event, code);
}

static bool resolve_terms(const Pmu *pmu, const char *name, const Spec *spec, Event *event,
                          Error *error) {
    EventCode code = {0};
    if (!sysfs_type(pmu->root, name, &code.type))
        return error_at(error, spec->text, 0, "cannot read the type of the PMU '%s'", name);
    if (!terms_encode(pmu->root, name, spec, &code, error))
        return false;
    set_pmu_code(pmu, event, code);
    Line scale;
    if (sysfs_line(&scale, pmu->root, SYSFS_PMUS "/%s/events/%s.scale", name,
                   spec->terms.items[0].name))
        snprintf(event->meaning, sizeof event->meaning, "an event of the PMU %s, in units of %.32s",
                 name, scale.text);
    else
        snprintf(event->meaning, sizeof event->meaning, "an event of the PMU %s", name);
    if (sysfs_is_uncore(pmu->root, name))
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "its PMU counts for a socket, not a process");
    return true;
}

/* Resolves a generic event on one core PMU, as in cpu_core/cycles/. */
static bool resolve_generic_on_core(const Pmu *pmu, const Spec *spec, Event *event) {
    const Term *term = &spec->terms.items[0];
    GenericEvent generic;
    if (spec->terms.count != 1 || term->kind != TERM_BARE || !generic_find(term->name, &generic) ||
        !is_generic_hardware(generic.code))
        return false;
    for (size_t i = 0; i < pmu->cores.count; i++)
        if (strcmp(pmu->cores.items[i].name, spec->name) == 0)
            set_core_code(pmu, event, i, cores_code_for(&pmu->cores, i, generic.code));
    snprintf(event->meaning, sizeof event->meaning, "%s", generic.meaning);
    return event->counted_on != 0;
}

static bool resolve_absent_pmu(const Pmu *pmu, const Spec *spec, const StringList *present,
                               Event *event, Error *error) {
    Nearest nearest = {.typed = spec->name};
    bool known = false;
    for (size_t i = 0; i < present->count; i++)
        nearest_offer(&nearest, present->items[i]);
    for (size_t i = 0; i < LENGTH(known_pmus); i++) {
        known = known || strcmp(spec->name, known_pmus[i]) == 0;
        nearest_offer(&nearest, known_pmus[i]);
    }
    for (size_t i = 0; i < LENGTH(known_pmu_prefixes); i++)
        known = known || text_starts_with(spec->name, known_pmu_prefixes[i]);
    if (!known)
        return error_at(error, spec->text, 0, "unknown PMU '%s'%s", spec->name,
                        nearest_hint(&nearest, "'"));
    char reason[sizeof event->meaning];
    snprintf(reason, sizeof reason, "this machine has no PMU named %.64s", spec->name);
    pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED, reason);
    return true;
}

/* Like perf, takes armv8_pmuv3 for armv8_pmuv3_0, but only where that is the one core PMU. */
static const char *full_pmu_name(const Pmu *pmu, const char *name) {
    const char *core = pmu->cores.items[0].name;
    return pmu->cores.count == 1 && text_starts_with(core, name) &&
                   strcmp(core + strlen(name), "_0") == 0
               ? core
               : name;
}

static bool resolve_pmu(const Pmu *pmu, const Spec *spec, Event *event, Error *error) {
    const char *name = full_pmu_name(pmu, spec->name);
    StringList present = sysfs_list(pmu->root, SYSFS_PMUS);
    const bool valid = string_list_find(&present, name) == present.count
                           ? resolve_absent_pmu(pmu, spec, &present, event, error)
                           : resolve_terms(pmu, name, spec, event, error) ||
                                 resolve_generic_on_core(pmu, spec, event);
    string_list_free(&present);
    return valid;
}

static bool lists_event(const Pmu *pmu, const char *pmu_name, const char *name) {
    StringList events = sysfs_events(pmu->root, pmu_name);
    bool listed = false;
    for (size_t i = 0; i < events.count; i++)
        listed = listed || strcasecmp(events.items[i], name) == 0;
    string_list_free(&events);
    return listed;
}

/* Resolves a sysfs event whose PMU is not named: on every core type that lists it, or else on the
 * first PMU that does. */
static bool resolve_bare_event(const Pmu *pmu, const Spec *spec, Event *event, Error *error) {
    Spec wrapped = {.text = spec->text};
    Error ignored;
    if (!spec_parse_terms(spec->name, 0, strlen(spec->name), &wrapped.terms, &ignored))
        return true;
    bool valid = true;
    for (size_t i = 0; valid && i < pmu->cores.count; i++)
        if (lists_event(pmu, pmu->cores.items[i].name, spec->name))
            valid = resolve_terms(pmu, pmu->cores.items[i].name, &wrapped, event, error);
    StringList present = sysfs_list(pmu->root, SYSFS_PMUS);
    for (size_t i = 0; valid && !event->counted_on && i < present.count; i++)
        if (lists_event(pmu, present.items[i], spec->name))
            valid = resolve_terms(pmu, present.items[i], &wrapped, event, error);
    string_list_free(&present);
    return valid;
}

static void offer_listing(void *nearest, const EventListing *listing) {
    nearest_offer(nearest, listing->spec);
}

static void offer_names(Pmu *pmu, Nearest *nearest) {
    generic_list(true, offer_listing, nearest);
    for (EventId id = 0; id < EVENT_NAMED_COUNT; id++)
        nearest_offer(nearest, pmu->builtins[id].name);
    pmu_list_events(pmu, offer_listing, nearest);
}

static bool refuse_name(Pmu *pmu, const Spec *spec, Error *error) {
    char name[sizeof spec->name];
    const char *colon = strchr(spec->name, ':');
    const bool prefixed = colon && colon[1] == ':';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(spec->name, prefixed ? "" : ":"), spec->name);
    Nearest nearest = {.typed = name};
    if (prefixed)
        libpfm_suggest(&pmu->libpfm, name, &nearest);
    if (!*nearest.name)
        offer_names(pmu, &nearest);
    return error_at(error, spec->text, 0, "unknown event '%s'%s%s", name,
                    nearest_hint(&nearest, "'"),
                    pmu->libpfm.calls ? "" : " (the CPU's own names need libpfm4)");
}

/* On big.LITTLE, libpfm4 may give a raw code without saying whose it is. Only the common codes mean
 * the same on every core. */
static void set_vendor_code(const Pmu *pmu, Event *event, const LibpfmEvent *found) {
    snprintf(event->meaning, sizeof event->meaning, "%s", found->meaning);
    if (pmu->cores.count < 2 || !(pmu->cores.items[0].uarchs & UARCH_ARM) ||
        found->code.type != PERF_TYPE_RAW)
        set_named_code(pmu, event, found->code, found->meaning);
    else if (found->code.config < ARM_COMMON_END)
        set_code_on_all_cores(pmu, event, found->code);
    else
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "the cores differ: name one's PMU and the code, as in PMU/event=0x42/");
}

/* If tracefs cannot be read, any name of the form SYSTEM:NAME might be a tracepoint. */
static bool may_be_tracepoint(const Pmu *pmu, const Spec *spec) {
    const char *colon = strchr(spec->name, ':');
    return colon && colon[1] != ':' &&
           !sysfs_exists(pmu->root, "/sys/kernel/tracing/events/enable") &&
           !sysfs_exists(pmu->root, "/sys/kernel/debug/tracing/events/enable");
}

static bool resolve_vendor_name(Pmu *pmu, const Spec *spec, Event *event, Error *error) {
    LibpfmEvent found;
    const LibpfmResult result = libpfm_encode(&pmu->libpfm, spec, &found, error);
    if (result == LIBPFM_UNKNOWN && may_be_tracepoint(pmu, spec) &&
        islower((unsigned char)*spec->name)) {
        pmu_mark_missing(pmu, event, NOTE_DENIED,
                         "tracepoints need root, and tracefs at /sys/kernel/tracing");
        return true;
    }
    if (result == LIBPFM_UNKNOWN)
        return refuse_name(pmu, spec, error);
    if (result == LIBPFM_WRONG)
        return false;
    if (found.modes)
        set_modes(event, found.modes | spec->modes);
    /* Another CPU's code would open here too, and count something else. */
    if (result == LIBPFM_ELSEWHERE) {
        if (strstr(spec->name, "::") && found.code.type != PERF_TYPE_HARDWARE)
            set_pmu_code(pmu, event, found.code);
        char reason[sizeof event->meaning];
        snprintf(reason, sizeof reason, "an event of another CPU (%s)", found.pmu);
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED, reason);
    } else {
        set_vendor_code(pmu, event, &found);
    }
    return true;
}

/* Resolves SYSTEM:NAME. libpfm4's EVENT:MASK has the same form, but is usually in capitals. */
static bool resolve_tracepoint(const Pmu *pmu, const Spec *spec, Event *event) {
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_-";
    const int length = (int)strspn(spec->name, letters);
    const char *name = spec->name + length + 1;
    if (spec->name[length] != ':' || !*name || strpbrk(name, ":.="))
        return false;
    for (size_t i = 0; i < LENGTH(mounts); i++) {
        Line id;
        if (!sysfs_line(&id, pmu->root, "%s/events/%.*s/%s/id", mounts[i], length, spec->name,
                        name))
            continue;
        const EventCode code = {.type = PERF_TYPE_TRACEPOINT,
                                .config = strtoull(id.text, NULL, 10)};
        set_named_code(pmu, event, code, "passes through the kernel's tracepoint");
        /* Only the tracepoints of system calls count as user mode. */
        if (event->exclude_kernel && !text_starts_with(spec->name, "syscalls:"))
            pmu_mark_missing(pmu, event, NOTE_DENIED,
                             "it happens in kernel mode, which is out of scope");
        return true;
    }
    return false;
}

static bool resolve_name(Pmu *pmu, const Spec *spec, Event *event, Error *error) {
    GenericEvent generic;
    if (generic_find(spec->name, &generic)) {
        set_named_code(pmu, event, generic.code, generic.meaning);
        return true;
    }
    if (resolve_tracepoint(pmu, spec, event))
        return true;
    if (!resolve_bare_event(pmu, spec, event, error))
        return false;
    return event->counted_on || resolve_vendor_name(pmu, spec, event, error);
}

/* An Arm PMU opens any code, and counts 0 for one that it lacks. */
static bool arm_lacks(const Pmu *pmu, const Core *core, EventCode code) {
    if (!(core->uarchs & UARCH_ARM) || (code.type != PERF_TYPE_RAW && code.type != core->type))
        return false;
    const uint64_t number = code.config & ARM_EVENT_MASK;
    return number < ARM_CACHE_END &&
           !terms_lists_event(pmu->root, core->name,
                              number < ARM_COMMON_END ? number : ARM_L1D_CACHE);
}

/* Keeps only the core types on which the event opens. If there is none, all codes are kept for
 * --explain-event. */
static void verify(const Pmu *pmu, Event *event) {
    CoreTypes working = 0;
    int failure = ENOENT;
    for (size_t i = 0; i < CORE_TYPES_MAX; i++) {
        if (!(event->counted_on >> i & 1) || arm_lacks(pmu, &pmu->cores.items[i], event->codes[i]))
            continue;
        failure = pmu_try(pmu, event, i);
        /* Such PMUs as msr refuse every exclusion. */
        if (failure == EINVAL && event->runs_on == 1) {
            event->include_guest = true;
            failure = pmu_try(pmu, event, i);
        }
        /* The trial's loop is known to trigger only the built-in events. */
        if (failure == 0 && builtin_has_code(pmu, i, event->codes[i]))
            failure = pmu_trial(pmu, event, i);
        if (failure == 0)
            working |= (CoreTypes)(1U << i);
    }
    if (working)
        event->counted_on = working;
    pmu_mark_failure(pmu, event, working ? 0 : failure);
}

static bool is_plain_name(const char *name) {
    GenericEvent generic;
    EventId id;
    uint64_t code;
    return generic_find(name, &generic) || builtin_find(name, &id) || spec_parse_raw(name, &code);
}

/* Decides what the syntax alone cannot: where a name ends, and whether NAME/.../ is a PMU. */
static bool disambiguate(const Pmu *pmu, Spec *spec, Error *error) {
    if (spec->kind == SPEC_NAME) {
        char *first = alloc_substring(spec->name, strcspn(spec->name, ":"));
        const bool valid = !is_plain_name(first) || spec_end_name(spec, strlen(first), error);
        free(first);
        return valid;
    }
    if (spec->kind != SPEC_PMU)
        return true;
    const Term *term = spec->terms.items;
    const bool is_pmu = sysfs_exists(pmu->root, SYSFS_PMUS "/%s", spec->name);
    const bool dotted = term->kind == TERM_BARE && strchr(term->name, '.');
    /* As in cpu/mem_load_retired.l1_miss/. On a hybrid CPU, libpfm4 would choose the core. */
    if (strcmp(spec->name, "cpu") == 0 && spec->terms.count == 1 && dotted &&
        !lists_event(pmu, spec->name, term->name)) {
        snprintf(spec->name, sizeof spec->name, "%s", term->name);
        spec->kind = SPEC_NAME;
    } else if (!is_pmu && (is_plain_name(spec->name) || strchr(spec->name, '.')) &&
               terms_change_nothing(&spec->terms)) {
        spec->kind = spec_parse_raw(spec->name, &spec->raw_code) ? SPEC_RAW : SPEC_NAME;
    }
    return true;
}

bool pmu_parse_event(Pmu *pmu, const char *text, Event *event, Error *error) {
    Spec spec;
    if (!spec_parse(text, &spec, error) || !disambiguate(pmu, &spec, error))
        return false;
    *event = pmu_blank_event(pmu, text);
    event->precise = spec.precise;
    event->include_guest = spec.guest;
    event->exclude_host = spec.guest && !spec.host;
    if (spec.modes)
        set_modes(event, spec.modes);

    EventId id;
    if (spec.kind == SPEC_NAME && builtin_find(spec.name, &id)) {
        builtin_resolve(pmu, id, event);
        return true;
    }
    if (spec.kind == SPEC_RAW) {
        set_code_on_all_cores(pmu, event,
                              (EventCode){.type = PERF_TYPE_RAW, .config = spec.raw_code});
        snprintf(event->meaning, sizeof event->meaning, "the CPU's event %#" PRIx64, spec.raw_code);
    } else if (!(spec.kind == SPEC_PMU ? resolve_pmu(pmu, &spec, event, error)
                                       : resolve_name(pmu, &spec, event, error))) {
        return false;
    }
    if (event->exclude_host && event->codes[0].type == PERF_TYPE_SOFTWARE && event->counted_on)
        pmu_mark_missing(pmu, event, NOTE_UNSUPPORTED,
                         "a software event cannot count a guest alone");
    if (!event->notes)
        verify(pmu, event);
    if (!event->notes && spec.modes && (event->exclude_user || event->exclude_kernel) &&
        generic_is_clock(event->codes[0])) {
        event->notes = NOTE_APPROXIMATE;
        snprintf(event->meaning, sizeof event->meaning,
                 "nanoseconds in both user and kernel mode, which this clock cannot tell apart");
    }
    return true;
}
