#include "base/pool.h"
#include "model_support.h"

static void objects_keep_their_values_and_the_last_one_frees_its_block(void **state) {
    (void)state;
    enum { COUNT = 500, STEP = 7 };
    Pool pool = {.size = 3 * sizeof(uint32_t)};
    uint32_t *objects[COUNT] = {0};
    for (uint32_t turn = 0; turn < 5 * COUNT; turn++) {
        const uint32_t i = turn * STEP % COUNT;
        uint32_t *fresh = pool_take(&pool);
        fresh[0] = fresh[1] = fresh[2] = i;
        if (objects[i])
            pool_give_back(&pool, objects[i]);
        objects[i] = fresh;
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_true(objects[i][0] == i && objects[i][1] == i && objects[i][2] == i);
        pool_give_back(&pool, objects[i]);
    }
    assert_null(pool.with_room);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_keep_their_values_and_the_last_one_frees_its_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
