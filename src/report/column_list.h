/* --list-columns. */
#pragma once

#include "base/buffer.h"
#include "model/catalog.h"

void column_list_report(Catalog *catalog, Buffer *out);
