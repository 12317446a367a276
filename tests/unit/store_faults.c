/* Whatever befalls a recorder, what it committed and --keep allows is there, and little else is.
 *
 * The test defines the system calls that change a file, so it can stop a recorder at any of them,
 * fill its disk, and read in the middle of a commit. A frame's bytes follow from its id. */
#include "model_support.h"

#include "history/store/reader.h"
#include "history/store/sqlite.h"
#include "history/store/writer.h"

#if HAVE_SQLITE && HAVE_ZSTD

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SEEDS = 8, EVENTS = 150, IDS_MAX = 4096, STRETCH_FRAMES = 6, NEVER = -1 };

typedef struct {
    double recorded; /* Seconds that recorders had run for. */
    double step;     /* Since the frame before, in the same run. */
    size_t bytes;
    bool committed; /* To the file that is now at the path. */
} Written;

static struct {
    uint64_t seed;
    char folder[32];
    KeepLimit keep;
    RecordingWriter *writer;
    double steady, calendar;
    uint32_t ids, first_of_run;
    Written frames[IDS_MAX];
    FrameSource *paused_reader;

    /* Each counts down system calls. */
    int calls_to_death, calls_to_reading, reads_to_commit;
    off_t room;     /* The length that the file may reach; or NEVER. */
    Buffer durable; /* The file as it was at the last sync. */
} trial;

static const char path[] = "recording";

static uint32_t pick(uint32_t limit) {
    return random_below(&trial.seed, limit);
}

static bool is_due(int *countdown) {
    return *countdown != NEVER && (*countdown)-- == 0;
}

static Buffer contents(const char *name) {
    Buffer bytes = {0};
    assert_int_equal(file_read(AT_FDCWD, name, SIZE_MAX / 2, &bytes), 0);
    return bytes;
}

static off_t size_of(const char *name) {
    struct stat status;
    assert_int_equal(stat(name, &status), 0);
    return status.st_size;
}

static void fill_frame(uint32_t id, Buffer *bytes) {
    uint64_t seed = id;
    buffer_truncate(bytes, 0);
    buffer_append(bytes, (const char *)&id, sizeof id);
    for (uint32_t left = random_below(&seed, id % 5 ? 900 : 9000); left > 0; left--)
        buffer_repeat(bytes, (char)random_below(&seed, 256), 1);
}

static const Buffer *encode(const void *context, bool *whole) {
    *whole = *whole || trial.ids % STRETCH_FRAMES == 0;
    return context;
}

typedef struct {
    bool present[IDS_MAX];
    size_t read, lost;
} Findings;

/* Every frame that can be read must be one that was written, in its place in the order. */
static Findings read_all(FrameSource *source) {
    Findings found = {0};
    Buffer bytes = {0};
    Buffer expected = {0};
    uint32_t last_id = 0;
    for (FrameLabel label = {0};
         source->kind->read(source, label.number + 1, FRAMES_FORWARD, &label, &bytes);) {
        if (bytes.length == 0) {
            found.lost++;
            continue;
        }
        uint32_t id;
        memcpy(&id, bytes.data, sizeof id);
        assert_in_range(id, last_id + 1, trial.ids);
        fill_frame(id, &expected);
        assert_int_equal(bytes.length, expected.length);
        assert_memory_equal(bytes.data, expected.data, expected.length);
        /* The oldest frame can be decoded only if it is a whole one. */
        if (found.read + found.lost == 0 && trial.reads_to_commit == NEVER)
            assert_int_equal(label.start, label.number);
        found.present[id] = true;
        found.read++;
        last_id = id;
    }
    buffer_free(&bytes);
    buffer_free(&expected);
    return found;
}

static Findings read_file(const char *name) {
    Error error;
    FrameSource *source = recording_reader_open(name, &error);
    if (!source) {
        fail_msg("%s", error.message);
        abort();
    }
    const Findings found = read_all(source);
    assert_string_equal(source->failure.message, "");
    recording_reader_close(source);
    return found;
}

/* Pages are seldom full, so a limit of size is sure to hold only a share of itself in frames. */
static void expect_all_kept(const Findings *found) {
    const KeepLimit keep = trial.keep;
    uint64_t newer_bytes = 0;
    assert_int_equal(found->lost, 0);
    for (uint32_t id = trial.ids; id > 0; id--) {
        const Written *frame = &trial.frames[id];
        const double age = trial.frames[trial.ids].recorded - frame->recorded;
        newer_bytes += frame->bytes;
        if ((keep.seconds > 0 && age >= keep.seconds) ||
            (keep.bytes > 0 && newer_bytes > keep.bytes / 4))
            break;
        if (frame->committed && !found->present[id])
            fail_msg("frame %u of %u is missing", id, trial.ids);
    }
}

static void expect_sound(const char *name) {
    const Findings found = read_file(name);
    expect_all_kept(&found);
}

static void expect_bounded(void) {
    const Findings found = read_file(path);
    double held = 0;
    for (uint32_t id = 1; id <= trial.ids; id++)
        held += found.present[id] ? trial.frames[id].step : 0;
    expect_all_kept(&found);
    if (trial.keep.seconds > 0)
        assert_true(held <= trial.keep.seconds * 1.25 + 6);
    if (trial.keep.bytes > 0)
        assert_in_range(size_of(path), 1, trial.keep.bytes);
}

static void note_commit(void) {
    for (uint32_t id = trial.first_of_run; id <= trial.ids; id++)
        trial.frames[id].committed = true;
}

static void note_new_file(void) {
    for (uint32_t id = 1; id <= trial.ids; id++)
        trial.frames[id].committed = false;
    trial.first_of_run = trial.ids + 1;
}

static bool start_recorder(Error *error) {
    trial.writer = recording_writer_open(path, trial.keep, error);
    trial.first_of_run = trial.ids + 1;
    trial.steady = pick(1000);
    return trial.writer != NULL;
}

static bool try_to_add(double step, Error *error) {
    const uint32_t id = ++trial.ids;
    assert_true(id < IDS_MAX);
    Buffer bytes = {0};
    fill_frame(id, &bytes);
    trial.frames[id] = (Written){trial.frames[id - 1].recorded + step,
                                 id > trial.first_of_run ? step : 0, bytes.length, false};
    trial.steady += step;
    trial.calendar += step;
    const NewFrame frame = {.steady_time = trial.steady,
                            .calendar_time = trial.calendar,
                            .encode = encode,
                            .context = &bytes};
    const bool added = recording_writer_add(trial.writer, &frame, error);
    if (added && step >= 1)
        note_commit();
    buffer_free(&bytes);
    return added;
}

static void add(double step) {
    Error error;
    if (!try_to_add(step, &error))
        fail_msg("%s", error.message);
}

static void restart(void) {
    Error error;
    if (!start_recorder(&error))
        fail_msg("%s", error.message);
}

/* False once the recorder is dead, after which nothing that it does reaches the file. */
static bool may_change_file(void) {
    if (is_due(&trial.calls_to_reading))
        expect_sound(path);
    if (!is_due(&trial.calls_to_death))
        return true;
    trial.calls_to_death = 0;
    errno = EIO;
    return false;
}

/* It writes one page at a time, as a kill may come between any two. */
ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset) {
    length = length < STORE_PAGE_BYTES ? length : STORE_PAGE_BYTES;
    if (!may_change_file())
        return -1;
    if (trial.room != NEVER && offset + (off_t)length > trial.room) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

int ftruncate(int descriptor, off_t length) {
    return may_change_file() ? (int)syscall(SYS_ftruncate, descriptor, length) : -1;
}

int fdatasync(int descriptor) {
    if (!may_change_file())
        return -1;
    assert_int_equal(file_read_descriptor(descriptor, SIZE_MAX / 2, &trial.durable), 0);
    return 0;
}

int fsync(int descriptor) {
    (void)descriptor;
    return 0;
}

ssize_t pread(int descriptor, void *bytes, size_t length, off_t offset) {
    if (trial.reads_to_commit > 0 && --trial.reads_to_commit == 0) {
        add(1);
        add(1);
    }
    return syscall(SYS_pread64, descriptor, bytes, length, offset);
}

static void record_a_while(void) {
    for (uint32_t left = pick(6); left > 0; left--)
        add(pick(3) ? 0.25 : 2);
    add(1);
    expect_bounded();
}

static void step_the_clock(void) {
    trial.calendar = 1e9 + pick(3) * 1e9 + pick(100000);
    record_a_while();
}

static void stop_and_start(void) {
    Error error;
    add(0.25);
    assert_true(recording_writer_close(trial.writer, &error));
    note_commit();
    expect_bounded();
    assert_int_equal(size_of(path) % STORE_PAGE_BYTES, 0);
    restart();
}

static void run_until_killed(void) {
    Error error;
    trial.calls_to_death = (int)pick(60);
    while (try_to_add(1, &error))
        continue;
    recording_writer_close(trial.writer, &error);
}

/* The next recorder too may be killed, while it completes the commit. */
static void recover(void) {
    Error error;
    expect_sound(path);
    trial.calls_to_death = (int)pick(12);
    start_recorder(&error);
    recording_writer_close(trial.writer, &error);
    trial.calls_to_death = NEVER;
    expect_sound(path);
    restart();
}

static void kill_recorder(void) {
    run_until_killed();
    recover();
}

/* Of what was not synced, any sector may have reached the disk, and either length. */
static void cut_the_power(void) {
    enum { SECTOR = 512 };
    run_until_killed();
    Buffer disk = contents(path);
    const Buffer *old = &trial.durable;
    const size_t length = pick(2) ? disk.length : old->length;
    if (disk.length < old->length)
        buffer_append(&disk, old->data + disk.length, old->length - disk.length);
    for (size_t sector = 0; sector < disk.length; sector += SECTOR) {
        const bool is_lost = pick(4) == 0;
        for (size_t i = sector; is_lost && i < sector + SECTOR && i < disk.length; i++)
            disk.data[i] = (char)(i < old->length ? old->data[i] : 0);
    }
    const int descriptor = open(path, O_WRONLY | O_TRUNC);
    assert_int_equal(file_write_all(descriptor, disk.data, length), 0);
    close(descriptor);
    buffer_truncate(&disk, length);
    buffer_free(&trial.durable);
    trial.durable = disk;
    recover();
}

static void read_during_a_commit(void) {
    trial.calls_to_reading = (int)pick(30);
    while (trial.calls_to_reading != NEVER)
        add(1);
}

/* The reader is overtaken at one of its reads. A later event finds it still open. */
static void pause_a_reader(void) {
    Error error;
    if (!trial.paused_reader)
        trial.paused_reader = recording_reader_open(path, &error);
    trial.reads_to_commit = 1 + (int)pick(60);
    const Findings overtaken = read_all(trial.paused_reader);
    trial.reads_to_commit = NEVER;
    assert_int_equal(overtaken.lost, 0);
    assert_string_equal(trial.paused_reader->failure.message, "");
    expect_sound(path);
}

static void drop_paused_reader(void) {
    recording_reader_close(trial.paused_reader);
    trial.paused_reader = NULL;
}

static void rename_or_delete(void) {
    drop_paused_reader();
    add(0.25);
    assert_int_equal(rename(path, "rotated"), 0);
    const bool deleted = pick(2) && unlink("rotated") == 0;
    add(0.25);
    for (uint32_t id = trial.first_of_run; id < trial.ids; id++)
        trial.frames[id].committed = true;
    if (!deleted)
        expect_sound("rotated");
    note_new_file();
    trial.frames[--trial.first_of_run].committed = true;
    expect_bounded();
}

/* The tables' first pages, which say what the file had, are spared. */
static void cut_the_file(void) {
    enum { SPARED = 6 * STORE_PAGE_BYTES };
    drop_paused_reader();
    add(1);
    const off_t size = size_of(path);
    if (size <= SPARED)
        return;
    const Findings before = read_file(path);
    assert_int_equal(truncate(path, SPARED + pick((uint32_t)(size - SPARED))), 0);
    const Findings after = read_file(path);
    assert_int_equal(after.read + after.lost, before.read);

    Buffer cut = contents(path);
    note_new_file();
    add(1);
    expect_bounded();
    glob_t aside;
    assert_int_equal(glob("recording.damaged-*", 0, NULL, &aside), 0);
    Buffer kept = contents(aside.gl_pathv[0]);
    assert_int_equal(kept.length, cut.length);
    assert_memory_equal(kept.data, cut.data, cut.length);
    unlink(aside.gl_pathv[0]);
    globfree(&aside);
    buffer_free(&kept);
    buffer_free(&cut);
}

static void fill_the_disk(void) {
    Error error;
    trial.room = size_of(path) + (off_t)pick(4) * STORE_PAGE_BYTES;
    /* --keep may free enough for the recorder to go on for ever. */
    bool added = true;
    for (int i = 0; added && i < 30; i++)
        added = try_to_add(1, &error);
    assert_true(added || strstr(error.message, strerror(ENOSPC)));
    recording_writer_close(trial.writer, &error);
    trial.room = NEVER;
    expect_sound(path);
    restart();
}

static void committed_frames_outlast_any_mix_of_faults(void **state) {
    (void)state;
    static void (*const events[])(void) = {
        record_a_while, record_a_while, step_the_clock,       stop_and_start, kill_recorder,
        kill_recorder,  cut_the_power,  read_during_a_commit, pause_a_reader, fill_the_disk,
    };
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        memset(&trial, 0, sizeof trial);
        trial.seed = seed;
        trial.keep = seed % 2 ? (KeepLimit){.seconds = 40} : (KeepLimit){.bytes = 160 << 10};
        trial.calls_to_death = trial.calls_to_reading = trial.reads_to_commit = NEVER;
        trial.room = NEVER;
        strcpy(trial.folder, "/tmp/store-XXXXXX");
        assert_int_equal(chdir(mkdtemp(trial.folder)), 0);
        restart();
        for (int i = 0; i < EVENTS; i++) {
            /* These two begin a new file, so they are rare enough for one to reach its limit. */
            if (pick(30) > 0)
                events[pick(LENGTH(events))]();
            else if (pick(2))
                rename_or_delete();
            else
                cut_the_file();
        }
        drop_paused_reader();
        assert_true(recording_writer_close(trial.writer, &(Error){0}));
        buffer_free(&trial.durable);
        unlink("rotated");
        assert_int_equal(unlink(path), 0);
        /* So no other file was left. */
        assert_int_equal(rmdir(trial.folder), 0);
    }
}

#else

static void committed_frames_outlast_any_mix_of_faults(void **state) {
    (void)state;
    skip();
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(committed_frames_outlast_any_mix_of_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
