/* --self-test: each check's result and, in the text, what a bug report needs beside them. */
#pragma once

#include "base/buffer.h"
#include "model/check.h"
#include "model/doctor.h"
#include "model/event.h"

typedef struct {
    const DoctorFacts *facts;
    const Events *events;
    const char *obstacle; /* Why no hardware event can be counted; or NULL. */
    const LoopSite *sites;
    size_t site_count;
    const CheckResult *results; /* Grouped by way of counting and by site. */
    size_t count;
} SelfTest;

size_t self_test_tally(const SelfTest *test, CheckOutcome outcome);

void self_test_text(const SelfTest *test, Buffer *out);
void self_test_json(const SelfTest *test, Buffer *out);
