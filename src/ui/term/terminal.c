#include "ui/term/terminal.h"

#include "base/alloc.h"
#include "base/file.h"
#include "ui/term/console.h"
#include "ui/term/keyboard.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { SIZE_MAX_CELLS = 4096, SPAN_MAX = 256 };

/* Marks around pasted text, and clicks in the form that has no last column. Neither has any effect
 * on a terminal that lacks it. */
#define EXTRAS_ON "\033[?2004h\033[?1006h"
#define EXTRAS_OFF "\033[?2004l\033[?1006l"

struct Terminal {
    SCREEN *screen;
    FILE *input;
    Canvas shown; /* What curses has been given. */
    WINDOW *line; /* A pad that each line goes through. */
    cchar_t blanks[LOOK_COUNT];
    int scheme, mouse; /* -1 until configured. */
    bool is_console;
    Keyboard keyboard;
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGSYS,
                                    SIGTRAP, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM};

/* A signal handler can reach nothing but globals, and must not call curses. */
static struct {
    volatile sig_atomic_t armed;
    pid_t owner;
    struct termios modes;
    char sequence[256];
    struct sigaction previous[LENGTH(fatal_signals)];
} rescue;

static void restore(void) {
    if (!rescue.armed || getpid() != rescue.owner)
        return;
    rescue.armed = false;
    file_write_all(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));
    tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
}

static void on_fatal_signal(int number) {
    restore();
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i], &rescue.previous[i], NULL);
    raise(number);
}

static void prepare_rescue(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    Buffer sequence = {0};
    buffer_add(&sequence, EXTRAS_OFF);
    buffer_add(&sequence, has_mouse() || tigetstr("kmous") ? "\033[?1000l" : "");
    for (size_t i = 0; i < LENGTH(capabilities); i++) {
        const char *text = tigetstr(capabilities[i]);
        /* What follows '$' asks for padding, and is not for the terminal. */
        buffer_append(&sequence, text ? text : "", text ? strcspn(text, "$") : 0);
    }
    snprintf(rescue.sequence, sizeof rescue.sequence, "%s", buffer_text(&sequence));
    buffer_free(&sequence);
    rescue.owner = getpid();
    rescue.armed = true;
    const struct sigaction action = {.sa_handler = on_fatal_signal};
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        if (sigaction(fatal_signals[i], NULL, &rescue.previous[i]) == 0 &&
            rescue.previous[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    atexit(restore);
}

static bool start_curses(Terminal *terminal, Error *error) {
    const char *name = getenv("TERM");
    terminal->is_console = console_is_named(name);
    terminal->input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal->input)
        return error_set(error, "there is no terminal to read keys from; --batch needs none");
    tcgetattr(STDOUT_FILENO, &rescue.modes);
    terminal->screen = newterm(NULL, stdout, terminal->input);
    if (terminal->screen && tigetstr("cup"))
        return true;
    return error_set(error, "cannot draw on a terminal of type '%.80s'; set TERM, or use --batch",
                     name ? name : "");
}

Terminal *terminal_open(Error *error) {
    Terminal *terminal = alloc_array(1, sizeof *terminal);
    terminal->scheme = terminal->mouse = -1;
    if (!start_curses(terminal, error)) {
        terminal_close(terminal);
        return NULL;
    }
    /* It only reads keys. At full size it would be a copy of the screen, at 28 bytes a cell. */
    wresize(stdscr, 1, 1);
    /* Until it has been left and entered once, ncurses 6 makes a write() for each cursor move. */
    endwin();
    refresh();
    prepare_rescue();
    cbreak();
    noecho();
    nonl();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    leaveok(stdscr, TRUE);
    typeahead(-1);
    curs_set(0);
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
    keyboard_open(&terminal->keyboard, fileno(terminal->input));
    return terminal;
}

void terminal_close(Terminal *terminal) {
    if (terminal->screen) {
        terminal_leave(terminal);
        delscreen(terminal->screen);
    }
    if (terminal->input && terminal->input != stdin)
        fclose(terminal->input);
    canvas_free(&terminal->shown);
    keyboard_close(&terminal->keyboard);
    free(terminal);
}

int terminal_descriptor(const Terminal *terminal) {
    return terminal->keyboard.descriptor;
}

bool terminal_read(Terminal *terminal, Input *input) {
    return keyboard_read(&terminal->keyboard, input);
}

static int grey(void) {
    enum { PALETTE = 256, PALETTE_GREY = 244, DIRECT_GREY = 0x808080 };
    /* With direct colour, a number past the basic ones is its red, green and blue. */
    if (COLORS > PALETTE)
        return DIRECT_GREY;
    return COLORS == PALETTE ? PALETTE_GREY : INK_GREY;
}

static void set_look(Terminal *terminal, Look look, Paint paint) {
    if (paint.foreground == INK_GREY && COLORS < 16)
        paint = (Paint){INK_DEFAULT, paint.background, EFFECT_DIM};
    const bool coloured = paint.foreground != INK_DEFAULT && (int)look < COLOR_PAIRS;
    if (coloured)
        init_extended_pair((int)look, paint.foreground == INK_GREY ? grey() : paint.foreground,
                           paint.background);
    const attr_t attributes = (paint.effects & EFFECT_BOLD ? A_BOLD : 0) |
                              (paint.effects & EFFECT_DIM ? A_DIM : 0) |
                              (paint.effects & EFFECT_REVERSE ? A_REVERSE : 0) |
                              (paint.effects & EFFECT_UNDERLINE ? A_UNDERLINE : 0);
    setcchar(&terminal->blanks[look], L" ", attributes, (short)(coloured ? look : 0), NULL);
}

void terminal_configure(Terminal *terminal, ColorScheme scheme, bool mouse) {
    if (terminal->mouse != mouse) {
        terminal->shown.width = 0;
        mousemask(mouse ? BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED
                        : 0,
                  NULL);
    }
    terminal->mouse = mouse;
    if (terminal->scheme == (int)scheme)
        return;
    terminal->scheme = (int)scheme;
    for (Look look = 0; look < LOOK_COUNT; look++)
        set_look(terminal, look, theme_paint(look, has_colors() ? scheme : COLORS_MONOCHROME));
    terminal->shown.width = 0;
}

void terminal_size(const Terminal *terminal, int *width, int *height) {
    (void)terminal;
    *width = COLS;
    *height = LINES;
}

static void show_span(const Terminal *terminal, const Glyph *line, int y, int first, int end) {
    for (int x = first; x < end;) {
        cchar_t span[SPAN_MAX];
        const int start = x;
        int count = 0;
        for (; x < end && (count < SPAN_MAX || line[x].character == 0); x++) {
            if (line[x].character == 0)
                continue;
            span[count] = terminal->blanks[line[x].look];
            span[count].chars[0] =
                (wchar_t)(terminal->is_console ? console_character(line[x].character)
                                               : line[x].character);
            span[count++].chars[1] = (wchar_t)line[x].mark;
        }
        mvwadd_wchnstr(terminal->line, 0, start, span, count);
    }
    pnoutrefresh(terminal->line, 0, first, y, first, y, end - 1);
}

static void start_afresh(Terminal *terminal, int width, int height) {
    canvas_reset(&terminal->shown, width, height);
    if (terminal->line)
        delwin(terminal->line);
    terminal->line = newpad(1, width);
    leaveok(terminal->line, TRUE);
    /* Otherwise reading a key would do it, and blank the corner. */
    wnoutrefresh(stdscr);
}

static bool same_glyph(Glyph a, Glyph b) {
    return a.character == b.character && a.mark == b.mark && a.look == b.look;
}

void terminal_show(Terminal *terminal, const Canvas *canvas) {
    Canvas *shown = &terminal->shown;
    const bool whole = shown->width != canvas->width || shown->height != canvas->height;
    if (whole)
        start_afresh(terminal, canvas->width, canvas->height);
    for (int y = 0; y < canvas->height; y++) {
        const size_t offset = (size_t)y * (size_t)canvas->width;
        const Glyph *line = canvas->glyphs + offset;
        Glyph *old = shown->glyphs + offset;
        int first = 0;
        int end = canvas->width;
        while (!whole && first < end && same_glyph(line[first], old[first]))
            first++;
        while (!whole && end > first && same_glyph(line[end - 1], old[end - 1]))
            end--;
        if (first == end)
            continue;
        /* A wide character goes whole. */
        end += end < canvas->width && line[end].character == 0;
        show_span(terminal, line, y, first, end);
        memcpy(old, line, (size_t)canvas->width * sizeof *line);
    }
    doupdate();
    /* After a stop, curses would switch the keypad back on only once a key had been misread. */
    if (whole) {
        keypad(stdscr, TRUE);
        curs_set(0);
        file_write_all(STDOUT_FILENO, EXTRAS_ON, strlen(EXTRAS_ON));
    }
    rescue.armed = true;
}

void terminal_leave(Terminal *terminal) {
    (void)terminal;
    if (rescue.armed)
        file_write_all(STDOUT_FILENO, EXTRAS_OFF, strlen(EXTRAS_OFF));
    if (!isendwin())
        endwin();
    rescue.armed = false;
}

void terminal_reset(Terminal *terminal) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(clamp(size.ws_row, 1, SIZE_MAX_CELLS), clamp(size.ws_col, 1, SIZE_MAX_CELLS));
    /* After SIGSTOP, the shell will have set modes of its own. */
    if (!isendwin())
        reset_prog_mode();
    clearok(curscr, TRUE);
    terminal->shown.width = 0;
}
