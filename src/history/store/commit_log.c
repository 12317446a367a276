#include "history/store/commit_log.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its odd length keeps the end of a log off a page boundary, where the database or an interrupted
 * write would end. So the text of a recorded process can never pass for a trailer. */
static const char redo_magic[11] = "pmutop-redo";

typedef struct __attribute__((packed)) {
    uint64_t checksum; /* Of the pages and their numbers. */
    uint32_t count;
    char magic[sizeof redo_magic];
} RedoTrailer;

/* FNV-1a. */
static uint64_t checksum_of(const char *bytes, size_t length) {
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ (uint8_t)bytes[i]) * 0x100000001b3;
    return sum;
}

static bool read_exactly(int descriptor, void *bytes, size_t length, off_t offset) {
    return pread(descriptor, bytes, length, offset) == (ssize_t)length;
}

Buffer redo_log_encode(const PageSet *pages) {
    Buffer log = {0};
    for (size_t i = 0; i < pages->count; i++)
        buffer_append(&log, pages->items[i].bytes, STORE_PAGE_BYTES);
    for (size_t i = 0; i < pages->count; i++) {
        const uint32_t number = htobe32(pages->items[i].number);
        buffer_append(&log, (const char *)&number, sizeof number);
    }
    RedoTrailer trailer = {.checksum = htobe64(checksum_of(buffer_text(&log), log.length)),
                           .count = htobe32((uint32_t)pages->count)};
    memcpy(trailer.magic, redo_magic, sizeof redo_magic);
    buffer_append(&log, (const char *)&trailer, sizeof trailer);
    return log;
}

bool redo_log_read(int descriptor, off_t length, PageSet *pages) {
    enum { LOG_PAGES_MAX = 1 << 18 };
    RedoTrailer trailer;
    const off_t end = length - (off_t)sizeof trailer;
    if (!read_exactly(descriptor, &trailer, sizeof trailer, end) ||
        memcmp(trailer.magic, redo_magic, sizeof redo_magic) != 0)
        return false;
    const size_t count = be32toh(trailer.count);
    const size_t size = count * (STORE_PAGE_BYTES + sizeof(uint32_t));
    const off_t start = end - (off_t)size;
    if (count > LOG_PAGES_MAX || start < 0 || start % STORE_PAGE_BYTES != 0)
        return false;
    Buffer log = {0};
    char *bytes = buffer_room(&log, size);
    const bool whole = read_exactly(descriptor, bytes, size, start) &&
                       checksum_of(bytes, size) == be64toh(trailer.checksum);
    for (size_t i = 0; whole && i < count; i++) {
        uint32_t number;
        memcpy(&number, bytes + count * STORE_PAGE_BYTES + i * sizeof number, sizeof number);
        page_set_put(pages, be32toh(number), bytes + i * STORE_PAGE_BYTES);
    }
    buffer_free(&log);
    return whole;
}

/* These two follow "The Rollback Journal" in SQLite's description of its file format. */
typedef struct {
    char magic[8];
    uint32_t records, nonce, database_pages, sector_bytes, page_bytes;
} JournalHeader;

typedef struct {
    uint32_t number; /* From 1. */
    uint8_t bytes[STORE_PAGE_BYTES];
    uint32_t checksum;
} JournalRecord;

static bool read_journal_header(int descriptor, off_t offset, JournalHeader *header) {
    return read_exactly(descriptor, header, sizeof *header, offset) &&
           memcmp(header->magic, "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7", sizeof header->magic) == 0 &&
           be32toh(header->page_bytes) == STORE_PAGE_BYTES &&
           be32toh(header->sector_bytes) >= sizeof *header;
}

static bool is_intact(const JournalRecord *record, const JournalHeader *header) {
    uint32_t sum = be32toh(header->nonce);
    for (int i = STORE_PAGE_BYTES - 200; i > 0; i -= 200)
        sum += record->bytes[i];
    return record->number != 0 && sum == be32toh(record->checksum);
}

/* A journal is a series of segments, each a header and its records. Both begin on a new sector. */
static void read_journal_segments(int descriptor, PageSet *pages) {
    JournalHeader header;
    off_t offset = 0;
    while (read_journal_header(descriptor, offset, &header)) {
        const off_t sector = be32toh(header.sector_bytes);
        offset += sector;
        for (uint32_t i = 0; i < be32toh(header.records); i++) {
            JournalRecord record;
            if (!read_exactly(descriptor, &record, sizeof record, offset) ||
                !is_intact(&record, &header))
                return;
            page_set_put(pages, be32toh(record.number) - 1, record.bytes);
            offset += (off_t)sizeof record;
        }
        offset = (offset + sector - 1) / sector * sector;
    }
}

bool rollback_journal_read(const char *path, uid_t owner, PageSet *pages, off_t *size) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_uid != owner && status.st_uid != 0))
        return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    JournalHeader header;
    const bool found = read_journal_header(descriptor, 0, &header);
    if (found) {
        *size = (off_t)be32toh(header.database_pages) * STORE_PAGE_BYTES;
        read_journal_segments(descriptor, pages);
    }
    close(descriptor);
    return found;
}
