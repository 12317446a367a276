#include "history/store/sqlite.h"

#if HAVE_SQLITE && HAVE_ZSTD

const SqliteCalls *sqlite_load(Error *error) {
    static SqliteCalls functions;
    SqliteCalls *calls = &functions;
    void *library = dlopen("libsqlite3.so.0", RTLD_NOW | RTLD_LOCAL);
    const bool bound = library SQLITE_CALLS(LIBRARY_BIND);
    if (!bound)
        error_set(error, "recordings need SQLite: install libsqlite3-0 (Debian, Ubuntu) or "
                         "sqlite-libs (Fedora)");
    return bound ? calls : NULL;
}

#else

const SqliteCalls *sqlite_load(Error *error) {
    error_set(error,
              "this build has no recordings: install libsqlite3-dev and libzstd-dev "
              "(Debian, Ubuntu) or sqlite-devel and libzstd-devel (Fedora), and build again");
    return NULL;
}

#endif
