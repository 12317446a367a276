/* Gathers the events that can be named here: generic ones, those in sysfs and libpfm4's. */
#include "events/generic.h"
#include "events/pmu.h"

#include <stdio.h>

static void list_pmu(const char *root, const char *pmu, EventVisitor *visit, void *context) {
    StringList events = sysfs_events(root, pmu);
    for (size_t i = 0; i < events.count; i++) {
        char spec[EVENT_SPEC_MAX + 1];
        snprintf(spec, sizeof spec, "%s/%s/", pmu, events.items[i]);
        Line terms;
        if (sysfs_line(&terms, root, SYSFS_PMUS "/%s/events/%s", pmu, events.items[i]))
            visit(context, &(EventListing){spec, pmu, terms.text});
    }
    string_list_free(&events);
}

void pmu_list_events(Pmu *pmu, EventVisitor *visit, void *context) {
    generic_list(false, visit, context);
    StringList names = sysfs_list(pmu->root, SYSFS_PMUS);
    for (size_t i = 0; i < names.count; i++)
        if (!sysfs_is_uncore(pmu->root, names.items[i]))
            list_pmu(pmu->root, names.items[i], visit, context);
    string_list_free(&names);
    libpfm_list(&pmu->libpfm, visit, context);
}
