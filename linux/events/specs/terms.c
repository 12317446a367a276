#include "events/specs/terms.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "events/sysfs.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { WORD_BITS = 64 };

static const char *const config_words[] = {"config", "config1", "config2"};

/* perf's terms for labelling and sampling, which change no count. */
static const char *const ignored_terms[] = {"name", "period", "freq"};

typedef struct {
    const char *root, *pmu;
    const Spec *spec;
    StringList formats, events;
    uint64_t words[LENGTH(config_words)];
    Error *error;
} TermEncoder;

/* The bits of one config word that hold a term's value, lowest first. */
typedef struct {
    size_t word;
    uint64_t mask;
} TermBits;

static size_t index_of(const char *name, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && strcasecmp(name, names[index]) != 0)
        index++;
    return index;
}

static const char *find_name(const StringList *list, const char *name) {
    const size_t index = index_of(name, (const char *const *)list->items, list->count);
    return index < list->count ? list->items[index] : NULL;
}

/* Reads a format such as "config:0-7,32-35". */
static bool parse_field(char *format, TermBits *field) {
    char *colon = strchr(format, ':');
    if (!colon)
        return false;
    *colon = '\0';
    *field = (TermBits){.word = index_of(format, config_words, LENGTH(config_words))};
    const char *ranges = colon + 1;
    for (unsigned long first = 0, last = 0; sysfs_next_range(&ranges, &first, &last);)
        for (unsigned long bit = first; bit <= last && bit < WORD_BITS; bit++)
            field->mask |= UINT64_C(1) << bit;
    return field->word < LENGTH(config_words) && field->mask != 0;
}

static bool refuse_term(const TermEncoder *encoder, const char *name, size_t offset) {
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < encoder->formats.count; i++)
        nearest_offer(&nearest, encoder->formats.items[i]);
    for (size_t i = 0; i < encoder->events.count; i++)
        nearest_offer(&nearest, encoder->events.items[i]);
    nearest_offer(&nearest, config_words[0]);
    return error_at(encoder->error, encoder->spec->text, offset, "%s has no term or event '%s'%s",
                    encoder->pmu, name, nearest_hint(&nearest, "'"));
}

static bool find_field(const TermEncoder *encoder, const char *name, size_t offset,
                       TermBits *field) {
    *field = (TermBits){index_of(name, config_words, LENGTH(config_words)), UINT64_MAX};
    if (field->word < LENGTH(config_words))
        return true;
    const char *file = find_name(&encoder->formats, name);
    if (!file)
        return refuse_term(encoder, name, offset);
    Line format;
    sysfs_line(&format, encoder->root, SYSFS_PMUS "/%s/format/%s", encoder->pmu, file);
    return parse_field(format.text, field) ||
           error_at(encoder->error, encoder->spec->text, offset,
                    "'%s' is outside config, config1 and config2, and cannot be set", name);
}

/* An error points at `offset` in the spec. */
static bool set_term(TermEncoder *encoder, const Term *term, size_t offset) {
    if (index_of(term->name, ignored_terms, LENGTH(ignored_terms)) < LENGTH(ignored_terms))
        return true;
    if (term->kind == TERM_REQUIRED)
        return error_at(encoder->error, encoder->spec->text, offset, "'%s' needs a value",
                        term->name);
    if (term->kind == TERM_BARE && spec_parse_raw(term->name, &encoder->words[0]))
        return true;
    TermBits field;
    if (!find_field(encoder, term->name, offset, &field))
        return false;
    uint64_t rest = term->value;
    uint64_t word = encoder->words[field.word] & ~field.mask;
    for (uint64_t mask = field.mask; mask; mask &= mask - 1, rest >>= 1)
        word |= rest & 1 ? mask & -mask : 0;
    encoder->words[field.word] = word;
    return rest == 0 ||
           error_at(encoder->error, encoder->spec->text, offset, "'%s' is at most %#" PRIx64,
                    term->name, UINT64_MAX >> (WORD_BITS - __builtin_popcountll(field.mask)));
}

static bool read_event(const char *root, const char *pmu, const char *name, Terms *terms) {
    Line line;
    Error ignored;
    return sysfs_line(&line, root, SYSFS_PMUS "/%s/events/%s", pmu, name) &&
           spec_parse_terms(line.text, 0, strlen(line.text), terms, &ignored);
}

static bool has_term(const Terms *terms, const char *name) {
    for (size_t i = 0; i < terms->count; i++)
        if (strcasecmp(terms->items[i].name, name) == 0)
            return true;
    return false;
}

/* Sets the terms of a sysfs event. The user's own terms override them, whatever their order. */
static bool set_event(TermEncoder *encoder, const char *name, size_t offset) {
    Terms terms;
    if (!read_event(encoder->root, encoder->pmu, name, &terms))
        return error_at(encoder->error, encoder->spec->text, offset,
                        "cannot read the kernel's definition of '%s'", name);
    for (const Term *term = terms.items; term < terms.items + terms.count; term++)
        if (!has_term(&encoder->spec->terms, term->name) && !set_term(encoder, term, offset))
            return false;
    return true;
}

bool terms_encode(const char *root, const char *pmu, const Spec *spec, EventCode *code,
                  Error *error) {
    TermEncoder encoder = {.root = root,
                           .pmu = pmu,
                           .spec = spec,
                           .formats = sysfs_list(root, SYSFS_PMUS "/%s/format", pmu),
                           .events = sysfs_events(root, pmu),
                           .error = error};
    bool valid = true;
    bool named = false;
    for (size_t i = 0; valid && i < spec->terms.count; i++) {
        const Term *term = &spec->terms.items[i];
        const char *event = term->kind == TERM_BARE ? find_name(&encoder.events, term->name) : NULL;
        if (!event)
            valid = set_term(&encoder, term, term->offset);
        else if (named)
            valid = error_at(error, spec->text, term->offset, "only one event fits in /.../");
        else
            valid = set_event(&encoder, event, term->offset);
        named = named || event;
    }
    string_list_free(&encoder.formats);
    string_list_free(&encoder.events);
    code->config = encoder.words[0];
    code->config1 = encoder.words[1];
    code->config2 = encoder.words[2];
    return valid;
}

bool terms_lists_event(const char *root, const char *pmu, uint64_t number) {
    StringList events = sysfs_events(root, pmu);
    bool listed = false;
    for (size_t i = 0; !listed && i < events.count; i++) {
        Terms terms;
        listed = read_event(root, pmu, events.items[i], &terms) && terms.count == 1 &&
                 terms.items[0].value == number;
    }
    string_list_free(&events);
    return listed;
}

bool terms_change_nothing(const Terms *terms) {
    for (size_t i = 0; i < terms->count; i++)
        if (index_of(terms->items[i].name, ignored_terms, LENGTH(ignored_terms)) ==
            LENGTH(ignored_terms))
            return false;
    return true;
}
