/* Parses the command line. getopt_long() is not used, because it accepts abbreviations and takes an
 * optional value only after `=`. */
#include "app/cli_conflicts.h"
#include "app/cli_options.h"
#include "base/alloc.h"
#include "base/nearest.h"
#include "base/text.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *const *next;
    Options *options;
    Error *error;
    const CliOption *unwanted[JOB_COUNT]; /* For each job, the first option that it refuses. */
} Arguments;

static bool apply(Arguments *words, const CliOption *option, const char *value) {
    const Job earlier_job = words->options->job;
    if (!option->handle(option, value, words->options, words->error))
        return false;
    /* An option that has just chosen the job, as `-s help` does, belongs to that job. */
    if (words->options->job != earlier_job)
        return true;
    for (size_t job = 0; job < JOB_COUNT; job++)
        if (!(option->jobs & 1U << job) && !words->unwanted[job])
            words->unwanted[job] = option;
    return true;
}

static bool starts_command(char *const *words) {
    return strcmp(words[0], "--") == 0 && words[1] && *words[1] != '-';
}

/* `value` is the one in the same word, as in -d5 or --delay=5. If it is NULL, the next word may be
 * taken instead. */
static bool take_option(Arguments *words, const CliOption *option, const char *value,
                        bool by_letter) {
    const char *following = *words->next;
    const bool optional = option->value && *option->value == '[';
    const bool takes_following = option->value && !value && following &&
                                 !starts_command(words->next) && (!optional || *following != '-');
    if (takes_following)
        value = *words->next++;
    if (value && !option->value)
        error_set(words->error, "it takes no value");
    else if ((value || !option->value || optional) && apply(words, option, value))
        return true;
    /* If the rejected value looks like the next option, the real value was left out. */
    else if (value ? takes_following && text_starts_with(value, "--") : option->value && !optional)
        error_set(words->error, "it needs a value: %s", option->value);
    if (by_letter)
        return error_set(words->error, "-%c (--%s): %s", option->letter, option->name,
                         words->error->message);
    return error_set(words->error, "--%s: %s", option->name, words->error->message);
}

static bool take_long(Arguments *words, const char *word) {
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < cli_option_count; i++) {
        const CliOption *option = &cli_option_table[i];
        if (strlen(option->name) == length && strncmp(option->name, word, length) == 0)
            return take_option(words, option, word[length] ? word + length + 1 : NULL, false);
    }
    char *name = alloc_substring(word, length);
    Nearest nearest = {.typed = name};
    for (size_t i = 0; i < cli_option_count; i++)
        nearest_offer(&nearest, cli_option_table[i].name);
    if (*nearest_hint(&nearest, ""))
        error_set(words->error, "unknown option '--%.80s'; did you mean --%s?", name, nearest.name);
    else
        error_set(words->error, "unknown option '--%.80s'; see --help", name);
    free(name);
    return false;
}

static bool take_letters(Arguments *words, const char *letters) {
    for (; *letters; letters++) {
        size_t i = 0;
        while (i < cli_option_count && cli_option_table[i].letter != *letters)
            i++;
        if (i == cli_option_count)
            return error_set(words->error, "unknown option '-%c'; see --help", *letters);
        if (cli_option_table[i].value)
            return take_option(words, &cli_option_table[i], letters[1] ? letters + 1 : NULL, true);
        if (!take_option(words, &cli_option_table[i], NULL, true))
            return false;
    }
    return true;
}

static bool take_word(Arguments *words, const char *word) {
    return word[1] == '-' ? take_long(words, word + 2) : take_letters(words, word + 1);
}

/* A replay goes by the names that were recorded, and any other run by this machine's accounts. */
static bool resolve_user(Options *options, Error *error) {
    const char *name = options->selection.user_name;
    if (!name || options->replay)
        return true;
    options->selection.user_name = NULL;
    return getpwnam(name) || error_set(error, "-u (--user): there is no user '%.80s'", name);
}

/* Settles what depends on several options. */
static bool choose_defaults(Options *options, Error *error) {
    if ((options->job == JOB_MONITOR || options->job == JOB_HOTSPOTS) &&
        (options->runs || options->baseline))
        options->job = JOB_COMPARE;
    else if (options->job == JOB_HOTSPOTS && (options->replay || options->record))
        options->job = options->replay ? JOB_PAST_HOTSPOTS : JOB_RECORD_HOTSPOTS;
    else if (options->job == JOB_MONITOR && options->replay)
        options->job = JOB_REPLAY;
    else if (options->job == JOB_MONITOR && options->record && !options->batch)
        options->job = JOB_RECORD;
    if (options->job == JOB_SELF_TEST && options->scope == SCOPE_WIDEST)
        options->scope = SCOPE_USER;
    if (!options->format && options->output)
        options->format = format_for_path(options->output, format_table, error);
    else if (!options->format)
        options->format = format_table;
    return options->format || error_set(error, "--output: %s", error->message);
}

bool cli_parse(char *const *arguments, Options *options, Error *error) {
    *options = (Options){.counts = UNSET,
                         .call_graph = UNSET,
                         .sample_rate = UNSET,
                         .fail_above = UNSET,
                         .filter = ""};
    Arguments words = {
        .next = *arguments ? arguments + 1 : arguments, .options = options, .error = error};
    while (*words.next && !options->command) {
        const char *word = *words.next++;
        if (strcmp(word, "--") == 0)
            options->command = words.next;
        else if (word[0] != '-' || !word[1])
            return error_set(error, "unexpected argument '%.80s'; a command goes after '--'", word);
        else if (!take_word(&words, word))
            return false;
    }
    if (!resolve_user(options, error) || !choose_defaults(options, error) ||
        !cli_check_conflicts(options, words.unwanted[options->job], error))
        return false;
    if (options->job == JOB_RECORD_HOTSPOTS)
        options->job = options->batch ? JOB_MONITOR : JOB_RECORD;
    return true;
}

void cli_free(Options *options) {
    string_list_free(&options->events);
    string_list_free(&options->formulas);
    free(options->selection.pids);
    free(options->hotspots.pids);
}

bool cli_allows_unicode(const Options *options) {
    return text_locale_is_utf8() && !options->no_unicode;
}

bool cli_wants_system_wide(const Options *options) {
    /* A recording should hold the processes that live for less than a refresh. */
    const bool by_default = options->record && !options->no_counters && !options->proc_root;
    return !options->per_process &&
           (options->system_wide || options->prefer_system_wide || by_default);
}

void cli_help(Buffer *out) {
    enum { HELP_COLUMN = 27 };
    buffer_add(out,
               "Usage: pmutop [OPTION...]                      the screen\n"
               "       pmutop --batch[=FORMAT] [OPTION...]     reports\n"
               "       pmutop [OPTION...] -- COMMAND [ARG...]  count a command and its children\n"
               "       pmutop --baseline='OLD' -- COMMAND      compare two commands\n\n"
               "A process monitor with hardware counters for each process.\n\n");
    for (size_t i = 0; i < cli_option_count; i++) {
        const CliOption *option = &cli_option_table[i];
        if (!option->help)
            continue;
        const size_t start = out->length;
        if (option->letter)
            buffer_format(out, "  -%c, --%s", option->letter, option->name);
        else
            buffer_format(out, "      --%s", option->name);
        if (option->value && *option->value == '[')
            buffer_format(out, "[=%s", option->value + 1);
        else if (option->value)
            buffer_format(out, "=%s", option->value);
        const size_t width = out->length - start;
        buffer_add(out, width > HELP_COLUMN ? "\n" : "");
        buffer_repeat(out, ' ', width > HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - width);
        buffer_format(out, "  %s\n", option->help);
    }
    buffer_add(out, "\nOn the screen, F1 explains the keys. The manual is pmutop(1).\n");
}
