#include "memory/stalls.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLES_MAX = 1024,
    SAMPLES_ENOUGH = 48,
    POOLED_MIN = 30,
    LOST_ONE_IN = 10, /* With more impossible addresses than this, none of them is believed. */
};

typedef struct {
    float waited, unjudged; /* Shares of a sample. */
} Judgement;

static const Judgement undecided = {0, 1};

struct StallSample {
    uint64_t address;
    int32_t tid;
    Judgement judgement;
};

/* A sampled address that follows a memory access. */
typedef struct {
    MemoryAccess access;
    AddressHistory addresses;
    AddressHistory others; /* Of its destination or its companion. */
    size_t lost;
    uint64_t extent; /* The largest, for ADDRESS_BOUNDED. */
    Judgement judgement;
    bool judged;   /* No sample has come since `judgement` was made. */
    bool outdated; /* It has not been sampled since stalls_age(). */
} Site;

/* These stand for every address whose judgement needs no samples. */
static Site never_waits = {.judged = true};
static Site unknowable = {.judgement = {0, 1}, .judged = true};

static bool is_shared(const Site *site) {
    return site == &never_waits || site == &unknowable;
}

static void drop_site(Stalls *stalls, Site *site) {
    if (!site || is_shared(site))
        return;
    address_history_free(&site->addresses);
    address_history_free(&site->others);
    free(site);
    stalls->site_count--;
}

bool stalls_lacks_code(const Stalls *stalls, uint64_t address) {
    const Site *site = map_get(&stalls->sites, address);
    return !site || site->outdated;
}

static bool is_same_access(const MemoryAccess *a, const MemoryAccess *b) {
    const Expression *left = &a->memory.address;
    const Expression *right = &b->memory.address;
    return a->instruction == b->instruction && a->quality == b->quality &&
           left->base == right->base && left->index == right->index &&
           left->constant == right->constant;
}

/* A global variable, a stack slot or a thread's own variable is in use all the time. */
static bool is_always_near(const MemoryAccess *access) {
    const Expression *address = &access->memory.address;
    return access->quality == ADDRESS_NONE || access->quality == ADDRESS_THREAD_LOCAL ||
           (access->quality == ADDRESS_EXACT && address->index == NO_REGISTER &&
            (address->base == NO_REGISTER || address->base == NATIVE_STACK_POINTER));
}

void stalls_learn(Stalls *stalls, uint64_t address, const MemoryAccess *access) {
    Site *site = map_get(&stalls->sites, address);
    if (site && !is_shared(site) && is_same_access(&site->access, access)) {
        site->outdated = false;
        return;
    }
    drop_site(stalls, site);
    site = access->quality == ADDRESS_LOST ? &unknowable : &never_waits;
    if (access->quality != ADDRESS_LOST && !is_always_near(access)) {
        site = alloc_array(1, sizeof *site);
        site->access = *access;
        stalls->site_count++;
    }
    map_put(&stalls->sites, address, site);
}

static bool is_rare(const Site *site) {
    return site->access.quality == ADDRESS_EXACT && site->addresses.added < ADDRESSES_MIN &&
           !site->lost;
}

static void add_address(Stalls *stalls, Site *site, AccessAddress found) {
    site->judged = false;
    if (found.quality == ADDRESS_LOST) {
        site->lost++;
        return;
    }
    address_history_add(&site->addresses, found.address);
    if (is_rare(site))
        address_history_add(&stalls->rare, found.address);
    if (found.destination || found.companion)
        address_history_add(&site->others, found.destination ? found.destination : found.companion);
    site->extent = found.extent > site->extent ? found.extent : site->extent;
}

void stalls_add(Stalls *stalls, int32_t tid, uint64_t address, Bytes registers) {
    Site *site = map_get(&stalls->sites, address);
    if (site && !is_shared(site))
        add_address(stalls, site, access_address(&site->access, registers));
    /* Once there is no more room, each sample of the interval has the same chance of a place. */
    size_t place = stalls->count;
    if (place < SAMPLES_MAX)
        RESERVE(stalls->samples, stalls->capacity, ++stalls->count);
    else
        place = stalls->earlier + (size_t)random() % (stalls->taken + 1);
    stalls->taken++;
    if (place < stalls->count)
        stalls->samples[place] = (StallSample){address, tid, undecided};
}

static Judgement judge_site(const Site *site, uint64_t cache_bytes) {
    const MemoryAccess *access = &site->access;
    double share =
        reach_share_beyond(&site->addresses, cache_bytes, access->stride, access->memory.size);
    if (site->others.added)
        share = fmax(share, reach_share_beyond(&site->others, cache_bytes, 0, 1));
    if (isnan(share) || site->lost * LOST_ONE_IN > site->addresses.added)
        return undecided;
    /* Scattered stand-ins or arrays show that the access is scattered. The reverse does not hold.
     */
    const bool conclusive = access->quality == ADDRESS_EXACT ||
                            (access->quality == ADDRESS_BOUNDED && site->extent <= cache_bytes);
    return (Judgement){(float)share, conclusive ? 0 : (float)(1 - share)};
}

void stalls_judge(Stalls *stalls) {
    /* Instructions that have too few samples of their own can be cleared together, but not blamed:
     * many small structures can look like one large one. */
    const double rare_doubt =
        stalls->rare.added >= POOLED_MIN
            ? fmin(1, reach_share_beyond(&stalls->rare, stalls->cache_bytes, 0, 1))
            : 1;
    for (StallSample *sample = stalls->samples; sample < stalls->samples + stalls->count;
         sample++) {
        Site *site =
            sample->judgement.unjudged > 0 ? map_get(&stalls->sites, sample->address) : NULL;
        if (!site)
            continue;
        if (!site->judged) {
            site->judgement = judge_site(site, stalls->cache_bytes);
            site->judged = true;
        }
        sample->judgement = site->judgement;
        if (is_rare(site))
            sample->judgement.unjudged *= (float)rare_doubt;
    }
    stalls->settled = stalls->count;
}

StallCounts stalls_count(const Stalls *stalls, int32_t tid) {
    StallCounts counts = {0};
    for (size_t i = stalls->settled;
         i-- > 0 && (i >= stalls->earlier || counts.samples < SAMPLES_ENOUGH);) {
        const StallSample *sample = &stalls->samples[i];
        if (tid && sample->tid != tid)
            continue;
        counts.samples++;
        counts.waited += sample->judgement.waited;
        counts.unjudged += sample->judgement.unjudged;
    }
    return counts;
}

void stalls_end_interval(Stalls *stalls) {
    const size_t dropped = stalls->settled > SAMPLES_ENOUGH ? stalls->settled - SAMPLES_ENOUGH : 0;
    stalls->count -= dropped;
    if (dropped)
        memmove(stalls->samples, stalls->samples + dropped, stalls->count * sizeof(StallSample));
    stalls->earlier = stalls->settled -= dropped;
    stalls->taken = stalls->count - stalls->earlier;
}

void stalls_age(Stalls *stalls) {
    Map kept = {0};
    for (size_t i = 0; i < stalls->sites.capacity; i++) {
        Site *site = stalls->sites.slots[i].value;
        if (site && !is_shared(site) && !site->outdated) {
            site->outdated = true;
            map_put(&kept, stalls->sites.slots[i].key, site);
        } else {
            drop_site(stalls, site);
        }
    }
    map_free(&stalls->sites);
    stalls->sites = kept;
}

void stalls_free(Stalls *stalls) {
    for (size_t i = 0; i < stalls->sites.capacity; i++)
        drop_site(stalls, stalls->sites.slots[i].value);
    map_free(&stalls->sites);
    address_history_free(&stalls->rare);
    free(stalls->samples);
}
