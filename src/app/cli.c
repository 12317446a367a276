/* getopt_long() will not do: it accepts abbreviations, and takes an optional value only after `=`.
 */
#include "app/cli_conflicts.h"
#include "app/cli_options.h"
#include "base/alloc.h"
#include "base/nearest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *const *next;
    Options *options;
    Error *error;
} Arguments;

/* `value` is what was joined to the option, or NULL. */
static bool take(Arguments *words, const CliOption *option, const char *value, bool by_letter) {
    const char *following = *words->next;
    const bool optional = option->value && *option->value == '[';
    if (option->value && !value && following && (!optional || *following != '-'))
        value = *words->next++;
    if (value && !option->value)
        error_set(words->error, "it takes no value");
    else if (!value && option->value && !optional)
        error_set(words->error, "it needs a value: %s", option->value);
    else if (option->handle(option, value, words->options, words->error))
        return true;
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
            return take(words, option, word[length] ? word + length + 1 : NULL, false);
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
            return take(words, &cli_option_table[i], letters[1] ? letters + 1 : NULL, true);
        if (!take(words, &cli_option_table[i], NULL, true))
            return false;
    }
    return true;
}

bool cli_parse(char *const *arguments, Options *options, Error *error) {
    *options =
        (Options){.format = format_table, .counts = UNSET, .call_graph = UNSET, .filter = ""};
    Arguments words = {arguments + (*arguments != NULL), options, error};
    while (*words.next && !options->command) {
        const char *word = *words.next++;
        if (strcmp(word, "--") == 0)
            options->command = words.next;
        else if (word[0] != '-' || !word[1])
            return error_set(error, "unexpected argument '%.80s'; a command goes after '--'", word);
        else if (!(word[1] == '-' ? take_long(&words, word + 2) : take_letters(&words, word + 1)))
            return false;
    }
    if (options->job == JOB_SELF_TEST && options->scope == SCOPE_WIDEST)
        options->scope = SCOPE_USER;
    return cli_check_conflicts(options, error);
}

void cli_free(Options *options) {
    string_list_free(&options->events);
    string_list_free(&options->formulas);
    free(options->selection.pids);
    free(options->hotspots.pids);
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
               "       pmutop [OPTION...] -- COMMAND [ARG...]  count a command and its children\n\n"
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
