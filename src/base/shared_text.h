/* Immutable strings with a reference count, which is not atomic. Readers use them as ordinary
 * strings. Each function accepts NULL for "no string". */
#pragma once

const char *shared_text_new(const char *text) __attribute__((returns_nonnull));
/* Returns `shared`. */
const char *shared_text_hold(const char *shared);
void shared_text_release(const char *shared);

/* Makes *owner a shared copy of any string. It allocates only if the two differ. */
void shared_text_assign(const char **owner, const char *text);
/* Makes *owner another reference to `shared`. */
void shared_text_share(const char **owner, const char *shared);
