#include "base/statistics.h"

#include "base/alloc.h"

#include <math.h>
#include <stdlib.h>

static const double alpha = 0.05;

void moments_add(Moments *moments, double value) {
    const double deviation = value - moments->mean;
    moments->count++;
    moments->mean += deviation / (double)moments->count;
    moments->squares += deviation * (value - moments->mean);
}

static double standard_error(const Moments *moments) {
    const double count = (double)moments->count;
    return sqrt(moments->squares / (count - 1) / count);
}

MeanInterval moments_interval(const Moments *moments) {
    const double margin =
        moments->count < 2 ? NAN
                           : student_critical((double)moments->count - 1) * standard_error(moments);
    return (MeanInterval){moments->mean, moments->mean - margin, moments->mean + margin};
}

double moments_p_value(const Moments *moments) {
    if (moments->count < 2 || moments->mean == 0)
        return 1;
    const double error = standard_error(moments);
    return error > 0 ? student_tails(moments->mean / error, (double)moments->count - 1) : 0;
}

/* The regularised incomplete beta function, from its continued fraction (DLMF 8.17.22), which is
 * evaluated from the front by Lentz's method. It converges fast for x < (a + 1) / (a + b + 2). */
static double incomplete_beta(double a, double b, double x) {
    enum { TERMS_MAX = 2000 };
    double fraction = 1;
    double upper = 1;
    double lower = 0;
    for (int index = 1; index < TERMS_MAX; index++) {
        const double m = floor(index / 2.0);
        const double numerator = index % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        const double term = numerator * x / ((a + index - 1) * (a + index));
        upper = 1 + term / upper;
        lower = 1 / (1 + term * lower);
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-14)
            break;
    }
    const double log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double student_tails(double t, double degrees_of_freedom) {
    const double a = degrees_of_freedom / 2;
    const double x = degrees_of_freedom / (degrees_of_freedom + t * t);
    return x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x)
                                   : 1 - incomplete_beta(0.5, a, 1 - x);
}

/* By bisection, between the values for very many degrees of freedom and for one. */
double student_critical(double degrees_of_freedom) {
    double low = 1.9;
    double high = 13;
    while (high - low > 1e-10) {
        const double middle = (low + high) / 2;
        if (student_tails(middle, degrees_of_freedom) > alpha)
            low = middle;
        else
            high = middle;
    }
    return high;
}

void holm_decide(const double *p_values, size_t count, bool *significant) {
    if (count == 0)
        return;
    double *sorted = alloc_copy(p_values, count, sizeof *sorted);
    sort_doubles(sorted, count);
    size_t passed = 0;
    while (passed < count && sorted[passed] < alpha / (double)(count - passed))
        passed++;
    for (size_t i = 0; i < count; i++)
        significant[i] = passed > 0 && p_values[i] <= sorted[passed - 1];
    free(sorted);
}

double quantile_of_sorted(const double *values, size_t count, double fraction) {
    const double place = fraction * (double)(count - 1);
    const size_t below = (size_t)place;
    const size_t above = below + 1 < count ? below + 1 : below;
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

static int compare_doubles(const void *a, const void *b) {
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

void sort_doubles(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}
