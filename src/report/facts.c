#include "report/facts.h"

#include "base/text.h"

#include <string.h>

enum { COLUMNS = 80, LABEL_WIDTH = 12 };

void facts_add_row(Buffer *out, const char *label, Buffer *value) {
    if (value->length == 0)
        return;
    Buffer clean = {0};
    text_clean(&clean, buffer_text(value));
    buffer_format(out, "%-*s", LABEL_WIDTH, label);
    size_t column = LABEL_WIDTH;
    for (const char *word = buffer_text(&clean); *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (column > LABEL_WIDTH && column + 1 + length >= COLUMNS) {
            buffer_format(out, "\n%*s", LABEL_WIDTH, "");
            column = LABEL_WIDTH;
        }
        buffer_format(out, " %.*s", (int)length, word);
        column += 1 + length;
        word += length;
    }
    buffer_add(out, "\n");
    buffer_free(&clean);
    buffer_truncate(value, 0);
}

void facts_describe_pmus(const DoctorFacts *facts, Buffer *value) {
    buffer_format(value, "%s; %s", *facts->pmus ? facts->pmus : "none",
                  facts->virtual ? "virtual machine" : "no hypervisor seen");
    if (facts->hypervisor)
        buffer_format(value, " (%s)", facts->hypervisor);
}
