#include "model/sleep.h"

const char *const sleep_kind_names[SLEEP_KIND_COUNT] = {
    "", "lock", "pipe", "socket", "disk", "child", "signal", "timer", "work", "other",
};

bool majority_vote(Majority *majority, uint64_t choice, double weight) {
    majority->lead += choice == majority->choice ? weight : -weight;
    if (majority->lead < 0)
        *majority = (Majority){choice, -majority->lead};
    return choice == majority->choice;
}
