#include "runtimes/jvm/command_line.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

/* Whether the next word is this option's value. An option that is not listed here ends the search
 * at its value, which can only miss a flag. */
static bool takes_value(const char *option) {
    static const char *const options[] = {
        "-cp",           "-classpath",     "--class-path",          "-p",
        "--module-path", "--add-modules",  "--add-opens",           "--add-exports",
        "--add-reads",   "--patch-module", "--enable-native-access"};
    for (size_t i = 0; i < LENGTH(options); i++)
        if (strcmp(option, options[i]) == 0)
            return true;
    return false;
}

bool jvm_command_line_sets(Bytes command_line, const char *flag) {
    bool is_set = false;
    bool is_value = true; /* The program's name is passed over as a value is. */
    for (Bytes rest = command_line; rest.size && memchr(rest.data, '\0', rest.size);
         rest = bytes_from(rest, strlen(rest.data) + 1)) {
        const char *word = rest.data;
        const bool is_option = *word == '-' || *word == '@';
        /* What follows the main class is the program's own. */
        if ((!is_option && !is_value) || text_starts_with(word, "--module="))
            break;
        const bool turns_on = text_starts_with(word, "-XX:+");
        if ((turns_on || text_starts_with(word, "-XX:-")) &&
            strcmp(word + strlen("-XX:+"), flag) == 0)
            is_set = turns_on;
        is_value = takes_value(word);
    }
    return is_set;
}
