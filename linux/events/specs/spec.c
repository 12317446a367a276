#include "events/specs/spec.h"

#include "base/text.h"
#include "platform/events.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define WORD_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-."
#define SUFFIX_LETTERS "ukhpPHG"
/* These say how perf is to schedule or read an event, and change no count of a process. */
#define IGNORED_LETTERS "IDSWebR"

enum { PRECISE_MAX = 3 };

static bool refuse_group(const char *text, size_t offset, Error *error) {
    return error_at(error, text, offset,
                    "groups are not supported: list the events without braces, as in -e a,b");
}

static bool parse_digits(const char *digits, size_t length, bool hex, uint64_t *value) {
    if (length == 0 || strspn(digits, hex ? HEX_DIGITS : DIGITS) != length)
        return false;
    char *end = NULL;
    errno = 0;
    *value = strtoull(digits, &end, hex ? 16 : 10);
    return errno == 0 && end == digits + length;
}

static size_t hex_prefix(const char *text) {
    return text_starts_with(text, "0x") || text_starts_with(text, "0X") ? 2 : 0;
}

bool spec_parse_raw(const char *word, uint64_t *code) {
    if (word[0] != 'r')
        return false;
    const char *digits = word + 1 + hex_prefix(word + 1);
    return parse_digits(digits, strlen(digits), true, code);
}

static bool parse_value(const char *text, size_t start, size_t end, Term *term, Error *error) {
    const size_t prefix = hex_prefix(text + start);
    term->kind = end == start + 1 && text[start] == '?' ? TERM_REQUIRED : TERM_NUMBER;
    if (term->kind == TERM_REQUIRED || strcmp(term->name, "name") == 0 ||
        parse_digits(text + start + prefix, end - start - prefix, prefix > 0, &term->value))
        return true;
    return error_at(error, text, start, "'%s' needs a number of at most 64 bits, such as 8 or 0xd1",
                    term->name);
}

static bool parse_term(const char *text, size_t start, size_t end, Term *term, Error *error) {
    const size_t length = strspn(text + start, WORD_LETTERS);
    if (length == 0 || length >= sizeof term->name)
        return error_at(error, text, start, "expected a term, such as event=0xd1");
    *term = (Term){.offset = start, .value = 1, .kind = TERM_BARE};
    memcpy(term->name, text + start, length);
    if (start + length == end)
        return true;
    if (text[start + length] != '=')
        return error_at(error, text, start + length, "expected '=', ',' or '/'");
    return parse_value(text, start + length + 1, end, term, error);
}

bool spec_parse_terms(const char *text, size_t start, size_t end, Terms *terms, Error *error) {
    for (terms->count = 0; start <= end; terms->count++) {
        if (terms->count == SPEC_TERMS_MAX)
            return error_at(error, text, start, "more than %d terms", SPEC_TERMS_MAX);
        while (terms->count > 0 && start < end && text[start] == ' ')
            start++;
        const char *comma = memchr(text + start, ',', end - start);
        const size_t term_end = comma ? (size_t)(comma - text) : end;
        if (!parse_term(text, start, term_end, &terms->items[terms->count], error))
            return false;
        start = term_end + 1;
    }
    return true;
}

/* Parses the suffix letters from `start` to the end. They may be in several groups, each after a
 * colon. */
static bool parse_suffix(Spec *spec, size_t start, Error *error) {
    for (size_t i = start; spec->text[i]; i++) {
        const char letter = spec->text[i];
        if (letter == 'u')
            spec->modes |= MODE_USER;
        else if (letter == 'k')
            spec->modes |= MODE_KERNEL;
        else if (letter == 'h')
            spec->modes |= MODE_HYPERVISOR;
        else if (letter == 'p' && spec->precise < PRECISE_MAX)
            spec->precise++;
        else if (letter == 'P' && spec->precise == 0)
            spec->precise = EVENT_PRECISE_MOST;
        else if (letter == 'p' || letter == 'P')
            return error_at(error, spec->text, i, "the precision is one of p, pp, ppp and P");
        else if (letter == 'H')
            spec->host = true;
        else if (letter == 'G')
            spec->guest = true;
        else if (letter == ':' ? !spec->text[i + 1] : !strchr(IGNORED_LETTERS, letter))
            return error_at(error, spec->text, i,
                            "expected a suffix made of u, k, h, H, G, p, pp, ppp or P");
    }
    /* Without user or kernel mode a process would count a plausible 0. */
    if (spec->modes == MODE_HYPERVISOR)
        return error_at(error, spec->text, start, "'h' needs 'u' or 'k' beside it");
    return true;
}

bool spec_end_name(Spec *spec, size_t length, Error *error) {
    *spec = (Spec){.text = spec->text};
    memcpy(spec->name, spec->text, length);
    spec->kind = spec_parse_raw(spec->name, &spec->raw_code) ? SPEC_RAW : SPEC_NAME;
    return parse_suffix(spec, length, error);
}

static bool parse_pmu(Spec *spec, size_t slash, Error *error) {
    const char *text = spec->text;
    const char *close = strchr(text + slash + 1, '/');
    if (!close)
        return error_at(error, text, strlen(text), "expected '/' to close the terms");
    const size_t end = (size_t)(close - text);
    spec->kind = SPEC_PMU;
    memcpy(spec->name, text, slash);
    return spec_parse_terms(text, slash + 1, end, &spec->terms, error) &&
           parse_suffix(spec, end + 1, error);
}

/* Returns the length without the suffixes. Colons also separate libpfm4's unit masks and modifiers,
 * so only the last parts can be suffixes. */
static size_t name_length(const char *text) {
    size_t length = strlen(text);
    for (;;) {
        const char *colon = memrchr(text, ':', length);
        if (!colon)
            return length;
        const size_t start = (size_t)(colon - text) + 1;
        if (strspn(text + start, SUFFIX_LETTERS) != length - start)
            return length;
        length = start - 1;
    }
}

static bool parse_name(Spec *spec, Error *error) {
    const char *text = spec->text;
    const size_t valid = strspn(text, WORD_LETTERS ":=");
    if (text[valid])
        return error_at(error, text, valid, "an event's name cannot hold this character");
    return spec_end_name(spec, name_length(text), error);
}

bool spec_parse(const char *text, Spec *spec, Error *error) {
    *spec = (Spec){.text = text};
    if (strlen(text) > EVENT_SPEC_MAX)
        return error_at(error, text, EVENT_SPEC_MAX, "an event is at most %d bytes long",
                        EVENT_SPEC_MAX);
    const size_t brace = strcspn(text, "{}");
    if (text[brace])
        return refuse_group(text, brace, error);
    if (strncmp(text, "mem:", strlen("mem:")) == 0)
        return error_at(error, text, 0, "breakpoint events (mem:ADDRESS) are not supported");
    const size_t word = strspn(text, WORD_LETTERS);
    if (word == 0)
        return error_at(error, text, 0, "expected an event, such as cycles or page-faults");
    return text[word] == '/' ? parse_pmu(spec, word, error) : parse_name(spec, error);
}

bool event_list_split(const char *list, StringList *specs, Error *error) {
    const size_t brace = strcspn(list, "{}");
    if (list[brace])
        return refuse_group(list, brace, error);
    Buffer spec = {0};
    bool in_terms = false;
    for (size_t i = 0;; i++) {
        in_terms ^= list[i] == '/';
        if (list[i] && (list[i] != ',' || in_terms)) {
            if (spec.length > 0 || list[i] != ' ')
                buffer_append(&spec, list + i, 1);
            continue;
        }
        const bool empty = spec.length == 0;
        if (!empty)
            string_list_add(specs, buffer_text(&spec));
        buffer_free(&spec);
        if (empty)
            return error_at(error, list, i, "expected an event, such as cycles or page-faults");
        if (!list[i])
            return true;
    }
}
