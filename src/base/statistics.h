/* Means with their confidence intervals, and tests of significance. The level is always 95%. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A running mean and variance, by Welford's method. Zero-initialise it. */
typedef struct {
    size_t count;
    double mean;
    double squares; /* The sum of the squared deviations from the mean. */
} Moments;

/* `low` and `high` are NAN where there are too few values. */
typedef struct {
    double estimate, low, high;
} MeanInterval;

void moments_add(Moments *moments, double value);
/* Student's t interval of the mean. */
MeanInterval moments_interval(const Moments *moments);
/* The two-sided p-value of the t test that the mean is 0. It is 1 with fewer than two values. */
double moments_p_value(const Moments *moments);

/* The probability that Student's t is farther from 0 than `t`. */
double student_tails(double t, double degrees_of_freedom);
/* The t for which that probability is 5%. */
double student_critical(double degrees_of_freedom);

/* Holm's correction: decides many tests so that the chance of any false finding stays below 5%. */
void holm_decide(const double *p_values, size_t count, bool *significant);

/* With linear interpolation between the values, which must be sorted and at least one. */
double quantile_of_sorted(const double *values, size_t count, double fraction);
void sort_doubles(double *values, size_t count);
