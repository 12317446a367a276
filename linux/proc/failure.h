#pragma once

#include "model/value.h"

#include <errno.h>

/* The note for a figure whose file or event gave this negative errno value. `otherwise` stands for
 * every cause but a lack of permission or of descriptors. */
static inline Notes failure_note(int error, Notes otherwise) {
    if (error == -EACCES || error == -EPERM)
        return NOTE_DENIED;
    return error == -EMFILE || error == -ENFILE ? NOTE_NO_DESCRIPTORS : otherwise;
}
