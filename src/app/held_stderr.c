#include "app/held_stderr.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HELD_BYTES_MAX = 8 << 20 }; /* libxml2 rejects a comment of more than 10 MB. */

int held_stderr_begin(Error *error) {
    FILE *file = tmpfile();
    const int real = file ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (real >= 0)
        dup2(fileno(file), STDERR_FILENO);
    else
        error_set(error, "cannot make a temporary file: %s; use --output", strerror(errno));
    if (file)
        fclose(file);
    return real;
}

/* An XML comment may hold neither "--" nor most control characters, U+FFFE or U+FFFF. */
static void add_comment(Buffer *out, const Buffer *text) {
    buffer_add(out, "<!-- Standard error:\n");
    for (const char *rest = text->data; rest < text->data + text->length;) {
        if (!*rest) {
            rest++;
            continue;
        }
        const uint32_t character = text_next(&rest);
        const bool allowed =
            character == '\n' || character == '\t' ||
            !(text_is_control(character) || character == 0xFFFE || character == 0xFFFF);
        if (character == '-' && out->data[out->length - 1] == '-')
            buffer_add(out, " ");
        text_append(out, allowed ? character : '?');
    }
    buffer_add(out, "\n-->\n");
}

void held_stderr_end(int real, bool after_document) {
    Buffer text = {0};
    Buffer comment = {0};
    if (file_read_descriptor(STDERR_FILENO, HELD_BYTES_MAX, &text) == -EFBIG)
        buffer_add(&text, "\npmutop: the rest is left out; use --output to keep all of it\n");
    dup2(real, STDERR_FILENO);
    close(real);
    if (after_document && text.length > 0)
        add_comment(&comment, &text);
    const Buffer *out = after_document ? &comment : &text;
    file_write_all(STDERR_FILENO, buffer_text(out), out->length);
    buffer_free(&comment);
    buffer_free(&text);
}
