/* The two clocks: a steady one for every interval, and the calendar for timestamps only. */
#pragma once

/* Seconds from an arbitrary start. It never steps. */
double clock_steady(void);

/* Seconds since 1970. */
double clock_calendar(void);
