/* The judgement of an instruction's addresses, on seeded patterns whose truth is known. */
#include "model/reach.h"
#include "model_support.h"

#include <math.h>

enum { KIB = 1 << 10, MIB = 1 << 20, CACHE = MIB, ROUNDS = 50 };

static uint64_t below(uint32_t limit) {
    static uint64_t seed = 1;
    return random_below(&seed, limit);
}

/* Each gives the offset of sample number `i`. */
#define PATTERN(name, expression)                                                                  \
    static uint64_t name(size_t i) {                                                               \
        (void)i;                                                                                   \
        return (expression);                                                                       \
    }

PATTERN(tiny, below(16 * KIB))
PATTERN(half_the_cache, below(CACHE / 2))
PATTERN(large, below(64 * MIB))
PATTERN(four_caches, below(4 * CACHE))
PATTERN(distant_clusters, below(3) * 40 * MIB + below(64 * KIB))
PATTERN(one_line_in_each_page, below(1000) * 64 * KIB)
PATTERN(a_third_on_the_stack, i % 3 ? large(i) : 900 * MIB + below(256))
PATTERN(mostly_a_small_table, i % 4 ? 900 * MIB + below(200 * KIB) : large(i))
PATTERN(block_by_block, i / 16 * 8 * MIB + below(128 * KIB))
PATTERN(anywhere_in_a_line, large(i) / 8 * 8)
PATTERN(long_walk, i * 5 * MIB + below(MIB) / 8 * 8)
PATTERN(long_walk_down, 8000ULL * MIB - long_walk(i))
PATTERN(half_at_a_new_line, i % 2 ? long_walk(i) / 64 * 64 : long_walk(i))
PATTERN(first_key_of_a_bucket, below(MIB) * 144 + 8)

/* NAN if more than a tenth of the rounds cannot be judged. */
static double mean_share(uint64_t (*pattern)(size_t), size_t samples, int32_t stride) {
    double sum = 0;
    size_t judged = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        AddressHistory history = {0};
        for (size_t i = 0; i < samples; i++)
            address_history_add(&history, 0x7f0000000000 + pattern(i));
        const double share = reach_share_beyond(&history, CACHE, stride, 8);
        sum += isnan(share) ? 0 : share;
        judged += isnan(share) ? 0 : 1;
        address_history_free(&history);
    }
    return 10 * judged < 9 * ROUNDS ? NAN : sum / (double)judged;
}

static void only_data_beyond_the_cache_counts(void **state) {
    (void)state;
    static const struct {
        uint64_t (*pattern)(size_t);
        size_t samples;
        int32_t stride;
        double share;
    } cases[] = {
        {tiny, 10, 0, 0},
        {tiny, 1000, 0, 0},
        {half_the_cache, 10, 0, 0},
        {half_the_cache, 1000, 0, 0},
        {large, 10, 0, 1},
        {large, 1000, 0, 1},
        {four_caches, 1000, 0, 1},
        {distant_clusters, 10, 0, 0},
        {one_line_in_each_page, 1000, 0, 0},
        {a_third_on_the_stack, 1000, 0, 0.67},
        {mostly_a_small_table, 1000, 0, 0.25},
        {block_by_block, 1000, 0, 0},
        {long_walk, 1000, 8, 0},
        {long_walk_down, 1000, -8, 0},
        {first_key_of_a_bucket, 1000, 8, 1},
        {anywhere_in_a_line, 1000, 4096, 1},
        {half_at_a_new_line, 1000, 8, 0.5},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const double share = mean_share(cases[i].pattern, cases[i].samples, cases[i].stride);
        if (!(fabs(share - cases[i].share) < 0.04))
            fail_msg("case %zu gives %.3f", i, share);
    }
}

static void a_few_scattered_addresses_are_not_judged(void **state) {
    (void)state;
    assert_true(isnan(mean_share(large, 1, 0)));
    assert_true(isnan(mean_share(large, ADDRESSES_MIN - 1, 0)));
}

static void short_walks_that_start_anywhere_are_not_cleared(void **state) {
    (void)state;
    assert_true(isnan(mean_share(anywhere_in_a_line, 1000, 8)));
}

static void old_addresses_are_forgotten(void **state) {
    (void)state;
    AddressHistory history = {0};
    for (size_t i = 0; i < 1000 + ADDRESSES_MAX; i++)
        address_history_add(&history, i < 1000 ? large(i) : tiny(i));
    assert_number(reach_share_beyond(&history, CACHE, 0, 8), 0);
    address_history_free(&history);
}

static void the_reach_is_the_size_that_is_used(void **state) {
    (void)state;
    static const struct {
        uint64_t (*pattern)(size_t);
        double bytes;
    } cases[] = {{tiny, 16 * KIB}, {large, 64 * MIB}, {distant_clusters, 192 * KIB}};
    uint64_t addresses[2000];
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (size_t j = 0; j < LENGTH(addresses); j++)
            addresses[j] = cases[i].pattern(j);
        const double reach = (double)reach_estimate(addresses, LENGTH(addresses));
        assert_in_range((uintmax_t)(100 * reach / cases[i].bytes), 70, 110);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_data_beyond_the_cache_counts),
        cmocka_unit_test(a_few_scattered_addresses_are_not_judged),
        cmocka_unit_test(short_walks_that_start_anywhere_are_not_cleared),
        cmocka_unit_test(old_addresses_are_forgotten),
        cmocka_unit_test(the_reach_is_the_size_that_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
