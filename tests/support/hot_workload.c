/* Spends its time in known functions, for the tests of sampling. It runs the steps named by its
 * arguments in order, and ends by itself after a minute.
 *
 *   ready FILE      create the file                 wait          wait for SIGUSR1
 *   major, minor    burn in that function           mangled       the same under a C++ name
 *   bomb            the same under a name that takes a demangler exponential time
 *   split           80% in burn_major and 20% in burn_minor, on two threads
 *   faults          burn in burn_major, and fault in fault_often (80%) and fault_seldom (20%)
 *   kernel          burn in the kernel
 *   thread STEP     run the step in a new thread    child STEP    run it in a forked child
 *   sleepers N      start N idle threads            churn         start short threads that burn
 *   library FILE    load this file, built as a library, and burn in its burn_minor
 *   exec ARG...     become another program          leave         end the main thread only
 *   jit FILE        burn in anonymous memory, after writing its address into FILE
 *   ahead FILE      the same in a mapping of FILE.code
 *   pin CPU         move to that CPU                wakers N      start N threads that wake often
 *   callers         burn in shared_leaf, 75% for call_often and 25% for call_seldom
 *   sorters         the same for sort_often and sort_seldom, through qsort()
 *   deep            burn under 40 calls of descend, which take a KiB of stack each
 *   inlined         burn in inner_part, inlined in outer_part, inlined in inline_host
 *   handler         burn in a signal handler        clock         ask the vDSO for the time
 *   naps            sleep 30 ms in nap_long and 10 ms in nap_short, by turns
 *   volley          hand a turn to and fro between two threads, as fast as they can
 *   brief           burn 0.4 ms in burn_minor on each of 2,000 threads, a third as long in
 * burn_major, and exit halves          burn in burn_major until SIGUSR1, and then in burn_minor
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { LIFETIME_SECONDS = 60, TURNS = 200000, CODE_SIZE = 256, FAULT_PAGES = 500 };

/* Each has its own constant, so that the compiler cannot merge them. */
#define BURNER(name, constant)                                                                     \
    __attribute__((noinline)) void name(void) {                                                    \
        uint64_t value = 1;                                                                        \
        for (int i = 0; i < TURNS; i++) {                                                          \
            value = value * 5 + (constant);                                                        \
            __asm__ volatile("" : "+r"(value));                                                    \
        }                                                                                          \
    }

/* Each template argument after the first holds the one before it twice. */
#define PAIR(index) "S_IS" #index "_S" #index "_E"
#define BOMB_NAME                                                                                  \
    "_Z1f1PIiiE" PAIR(0) PAIR(1) PAIR(2) PAIR(3) PAIR(4) PAIR(5) PAIR(6) PAIR(7) PAIR(8) PAIR(9)   \
        PAIR(A) PAIR(B) PAIR(C) PAIR(D) PAIR(E) PAIR(F) PAIR(G) PAIR(H) PAIR(I) PAIR(J) PAIR(K)    \
            PAIR(L) PAIR(M) PAIR(N) PAIR(O) PAIR(P) PAIR(Q) PAIR(R) PAIR(S) PAIR(T) PAIR(U)        \
                PAIR(V) PAIR(W) PAIR(X) PAIR(Y) PAIR(Z)

typedef void Burner(void);

Burner burn_major, burn_minor;
void burn_mangled(void) __asm__("_ZN6Engine4stepEi");
void burn_bomb(void) __asm__(BOMB_NAME);

BURNER(burn_major, 1)
BURNER(burn_minor, 3)
BURNER(burn_mangled, 7)
BURNER(burn_bomb, 9)

static void check(int good, const char *what) {
    if (!good) {
        perror(what);
        exit(1);
    }
}

static _Noreturn void burn_forever(Burner *burn) {
    for (;;)
        burn();
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    check(pthread_create(&thread, NULL, run, argument) == 0, "pthread_create");
    return thread;
}

typedef struct {
    Burner *burn;
    double seconds;
    sem_t *mine, *other;
} Turn;

/* Taking turns by CPU time keeps the split true on a loaded machine. */
static void *take_turns(void *argument) {
    const Turn *turn = argument;
    double until = thread_seconds();
    while (sem_wait(turn->mine) == 0) {
        until += turn->seconds;
        while (thread_seconds() < until)
            turn->burn();
        sem_post(turn->other);
    }
    return NULL;
}

static void alternate(double major_seconds, double minor_seconds) {
    sem_t first;
    sem_t second;
    sem_init(&first, 0, 1);
    sem_init(&second, 0, 0);
    Turn turns[] = {{burn_major, major_seconds, &first, &second},
                    {burn_minor, minor_seconds, &second, &first}};
    start_thread(take_turns, &turns[0]);
    pthread_join(start_thread(take_turns, &turns[1]), NULL);
}

static void split(void) {
    alternate(0.008, 0.002);
}

__attribute__((noinline)) static void fault_often(volatile char *pages, size_t page) {
    for (size_t i = 0; i < FAULT_PAGES * 4 / 5; i++)
        pages[i * page] = 1;
}

__attribute__((noinline)) static void fault_seldom(volatile char *pages, size_t page) {
    for (size_t i = FAULT_PAGES * 4 / 5; i < FAULT_PAGES; i++)
        pages[i * page] = 2;
}

static void faults(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = FAULT_PAGES * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(pages != MAP_FAILED, "mmap");
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (;;) {
        const double began = thread_seconds();
        fault_often(pages, page);
        fault_seldom(pages, page);
        madvise(pages, size, MADV_DONTNEED);
        const double until = began + (thread_seconds() - began) * 5;
        while (thread_seconds() < until)
            burn_major();
    }
}

/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("")

/* They are external, so that the compiler neither clones nor renames them. */
Burner shared_leaf, call_often, call_seldom, sort_often, sort_seldom, inline_host, nap_long,
    nap_short, interrupted;
void descend(int depth);

BURNER(shared_leaf, 11)

__attribute__((noinline)) void call_often(void) {
    for (int i = 0; i < 3; i++)
        shared_leaf();
    STAY();
}

__attribute__((noinline)) void call_seldom(void) {
    shared_leaf();
    STAY();
}

static void callers(void) {
    for (;;) {
        call_often();
        call_seldom();
    }
}

static int compare_slowly(const void *left, const void *right) {
    shared_leaf();
    return *(const int *)left - *(const int *)right;
}

__attribute__((noinline)) void sort_often(void) {
    for (int i = 0; i < 3; i++)
        qsort((int[]){2, 1}, 2, sizeof(int), compare_slowly);
    STAY();
}

__attribute__((noinline)) void sort_seldom(void) {
    qsort((int[]){2, 1}, 2, sizeof(int), compare_slowly);
    STAY();
}

static void sorters(void) {
    for (;;) {
        sort_often();
        sort_seldom();
    }
}

__attribute__((noinline)) void descend(int depth) {
    char room[1024];
    __asm__ volatile("" : : "r"(room) : "memory");
    if (depth > 1)
        descend(depth - 1);
    else
        burn_major();
    STAY();
}

static void deep(void) {
    descend(40);
}

__attribute__((always_inline)) static inline uint64_t inner_part(uint64_t value) {
    for (int i = 0; i < TURNS; i++) {
        value = value * 5 + 13;
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

__attribute__((always_inline)) static inline void outer_part(void) {
    inner_part(1);
}

__attribute__((noinline)) void inline_host(void) {
    outer_part();
}

static void on_signal(int number) {
    (void)number;
    burn_major();
    STAY();
}

__attribute__((noinline)) void interrupted(void) {
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR2);
    STAY();
}

static void read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

__attribute__((noinline)) void nap_long(void) {
    usleep(30000);
    STAY();
}

__attribute__((noinline)) void nap_short(void) {
    usleep(10000);
    STAY();
}

static void naps(void) {
    for (;;) {
        nap_long();
        nap_short();
    }
}

static void volley(void) {
    alternate(0, 0);
}

static void *wake_often(void *unused) {
    while (usleep(100000) == 0)
        continue;
    return unused;
}

static void wakers(const char *count) {
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        start_thread(wake_often, NULL);
}

static void kernel(void) {
    char bytes[1 << 16];
    while (getrandom(bytes, sizeof bytes, 0) > 0)
        continue;
}

static void *idle(void *unused) {
    pause();
    return unused;
}

static void *burn_briefly(void *unused) {
    for (int i = 0; i < 20; i++)
        burn_minor();
    return unused;
}

static void churn(void) {
    for (;;)
        pthread_join(start_thread(burn_briefly, NULL), NULL);
}

static void *burn_an_instant(void *spent) {
    while (thread_seconds() < 0.0004)
        burn_minor();
    *(double *)spent += thread_seconds();
    return NULL;
}

static void brief(void) {
    double spent = 0;
    for (int i = 0; i < 2000; i++)
        pthread_join(start_thread(burn_an_instant, &spent), NULL);
    for (const double until = thread_seconds() + spent / 3; thread_seconds() < until;)
        burn_major();
    exit(0);
}

static void halves(void) {
    sigset_t pending;
    while (sigpending(&pending) == 0 && !sigismember(&pending, SIGUSR1))
        burn_major();
    burn_forever(burn_minor);
}

static void wait_for_signal(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigwaitinfo(&signals, NULL);
}

static void leave(void) {
    pthread_exit(NULL);
}

static void write_file(const char *path, uintptr_t number) {
    FILE *file = fopen(path, "w");
    check(file && fprintf(file, "%jx\n", (uintmax_t)number) > 0 && fclose(file) == 0, path);
}

static void burn_in_mapping(const char *path, int flags, int descriptor) {
    char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    check(code != MAP_FAILED, "mmap");
    Burner *burn = burn_major;
    memcpy(code, *(void **)&burn, CODE_SIZE);
    __builtin___clear_cache(code, code + CODE_SIZE);
    check(mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC) == 0, "mprotect");
    write_file(path, (uintptr_t)code);
    memcpy(&burn, &code, sizeof burn);
    burn_forever(burn);
}

static void jit(const char *path) {
    burn_in_mapping(path, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static void ahead(const char *path) {
    char *name = NULL;
    check(asprintf(&name, "%s.code", path) > 0, "asprintf");
    const int descriptor = open(name, O_RDWR | O_CREAT, 0700);
    check(descriptor >= 0 && ftruncate(descriptor, CODE_SIZE) == 0, name);
    free(name);
    burn_in_mapping(path, MAP_SHARED, descriptor);
}

static void library(const char *path) {
    void *handle = dlopen(path, RTLD_NOW);
    void *symbol = handle ? dlsym(handle, "burn_minor") : NULL;
    check(symbol != NULL, path);
    Burner *burn;
    memcpy(&burn, &symbol, sizeof burn);
    burn_forever(burn);
}

static void ready(const char *path) {
    write_file(path, (uintptr_t)getpid());
}

static void sleepers(const char *count) {
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        start_thread(idle, NULL);
}

static void pin(const char *cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(strtoul(cpu, NULL, 10), &cpus);
    check(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

static void *run_alone(void *name);

static void thread(const char *step) {
    start_thread(run_alone, (void *)step);
}

static void child(const char *step) {
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(LIFETIME_SECONDS);
        run_alone((void *)step);
        _exit(0);
    }
}

typedef struct {
    const char *name;
    Burner *burn;
    void (*run)(void);
    void (*run_with)(const char *argument);
} Step;

static const Step steps[] = {
    {"major", .burn = burn_major},     {"minor", .burn = burn_minor},
    {"mangled", .burn = burn_mangled}, {"bomb", .burn = burn_bomb},
    {"split", .run = split},           {"faults", .run = faults},
    {"kernel", .run = kernel},         {"churn", .run = churn},
    {"wait", .run = wait_for_signal},  {"leave", .run = leave},
    {"ready", .run_with = ready},      {"thread", .run_with = thread},
    {"child", .run_with = child},      {"sleepers", .run_with = sleepers},
    {"library", .run_with = library},  {"jit", .run_with = jit},
    {"pin", .run_with = pin},          {"ahead", .run_with = ahead},
    {"wakers", .run_with = wakers},    {"callers", .run = callers},
    {"sorters", .run = sorters},       {"deep", .burn = deep},
    {"inlined", .burn = inline_host},  {"handler", .burn = interrupted},
    {"clock", .burn = read_clock},     {"naps", .run = naps},
    {"volley", .run = volley},         {"brief", .run = brief},
    {"halves", .run = halves},
};

/* Returns how many words the step took. */
static int run_step(const char *name, const char *argument) {
    for (const Step *step = steps; step < steps + sizeof steps / sizeof *steps; step++) {
        if (strcmp(step->name, name) != 0)
            continue;
        if (step->burn)
            burn_forever(step->burn);
        if (step->run) {
            step->run();
            return 1;
        }
        if (argument) {
            step->run_with(argument);
            return 2;
        }
    }
    fprintf(stderr, "hot_workload: bad step '%s'\n", name);
    exit(2);
}

static void *run_alone(void *name) {
    run_step(name, NULL);
    return NULL;
}

int main(int argc, char **argv) {
    alarm(LIFETIME_SECONDS);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (int i = 1; i < argc && argv[i]; i += run_step(argv[i], argv[i + 1]))
        if (strcmp(argv[i], "exec") == 0 && argv[i + 1])
            check(execv(argv[i + 1], argv + i + 1) == 0, argv[i + 1]);
    pause();
}
