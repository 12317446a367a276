/* SQL on a recording. A statement changes only memory, and database_commit() writes to the file.
 * These exist only in a build with SQLite and zstd, as do the reader and the writer. */
#pragma once

#include "base/buffer.h"
#include "history/store/page_file.h"

#include <math.h>

typedef struct Database Database;

typedef enum {
    SQL_ROW,
    SQL_DONE, /* It succeeded, and gave no row. */
    SQL_DAMAGED,
    SQL_FAILED,
} SqlResult;

enum { SQL_NUMBERS = 3 };

/* A statement's parameters, or the columns of its result: up to three integers, and then a blob. */
typedef struct {
    int64_t numbers[SQL_NUMBERS];
    Buffer *blob; /* Or NULL. */
} SqlRow;

/* `path` must outlast it. */
Database *database_open(const char *path, StoreMode mode, Error *error);
/* Drops what was not committed. */
void database_close(Database *database);
const PageFile *database_file(const Database *database);

/* Runs one statement, and puts its first row in `row` unless that is NULL. The statement is kept
 * compiled by its address, so it must be a constant. */
SqlResult database_query(Database *database, const char *statement, SqlRow parameters, SqlRow *row);
/* Runs any number of statements that have no parameters. */
SqlResult database_execute(Database *database, const char *statements);
/* Runs all the statements, each with the same parameters, or on a failure none. */
SqlResult database_change(Database *database, const char *const *statements, size_t count,
                          SqlRow parameters);
SqlResult database_commit(Database *database);

/* Describes the last failure as "cannot VERB PATH: CAUSE". Returns false. */
bool database_explain(const Database *database, const char *verb, Error *error);

/* Times are stored as whole milliseconds. */
static inline int64_t sql_milliseconds(double seconds) {
    const double far = 1e12;
    return (int64_t)floor(1000 * fmin(fmax(seconds, -far), far) + 0.5);
}
