/* One variant of the functions in `Simd`. simd.h includes this once for each instruction set.
 *
 * A tile keeps up to 4 x TILE sums in registers. Its sizes are constants at every call, so the
 * compiler unrolls it; the switches below only choose among those copies.
 */
#define JOIN_(name, variant) name##_##variant
#define JOIN(name, variant) JOIN_(name, variant)
#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)
#define NAMED(name) JOIN(name, VARIANT)

INLINE TARGET void NAMED(dots_tile)(float *scores, int stride, float **left, const int n_left,
                                    float **right, int width, const float *ahead) {
    Vector sums[4][4], x[4];
    for (int i = 0; i < n_left; i++)
        for (int k = 0; k < 4; k++) sums[i][k] = SPLAT(0);
    for (int j = 0; j < width; j += LANES) {
        CLAIM(ahead + j);
        for (int i = 0; i < n_left; i++) x[i] = LOAD(left[i] + j);
        for (int k = 0; k < 4; k++) {
            Vector y = LOAD(right[k] + j);
            for (int i = 0; i < n_left; i++) sums[i][k] = FMA(x[i], y, sums[i][k]);
        }
    }
    for (int i = 0; i < n_left; i++) TOTALS(scores + i * stride, sums[i]);
}

static TARGET void NAMED(dots)(float *scores, int stride, float **left, int n_left, float **right,
                               int n_right, int width, Upcoming *upcoming) {
    for (int k = 0; k < n_right; k += 4) {
        for (int i = 0; i < n_left; i += TILE) {
            const float *ahead = take_upcoming(upcoming, left[i]);
#define DOTS(n) NAMED(dots_tile)(scores + i * stride + k, stride, left + i, n, right + k, width, ahead)
            if (n_left - i >= TILE) DOTS(TILE);
            else if (n_left - i == 3) DOTS(3);
            else if (n_left - i == 2) DOTS(2);
            else DOTS(1);
#undef DOTS
        }
    }
}

INLINE TARGET void NAMED(mix_tile)(float **to, const int n_to, float **from, int n_from,
                                   const float *factors, int to_step, int from_step, int start,
                                   const int n_vectors, int add, const float *ahead) {
    Vector sums[4][TILE], x[TILE];
    for (int v = 0; v < n_vectors; v++) {
        CLAIM(ahead + start + v * LANES);
        for (int a = 0; a < n_to; a++) sums[a][v] = SPLAT(0);
    }
    for (int b = 0; b < n_from; b++) {
        for (int v = 0; v < n_vectors; v++) x[v] = LOAD(from[b] + start + v * LANES);
        for (int a = 0; a < n_to; a++) {
            Vector factor = SPLAT(factors[a * to_step + b * from_step]);
            for (int v = 0; v < n_vectors; v++) sums[a][v] = FMA(factor, x[v], sums[a][v]);
        }
    }
    /* Rows are read only now, one after another, because the same row may be listed twice. */
    for (int a = 0; a < n_to; a++) {
        float *row = to[a] + start;
        for (int v = 0; v < n_vectors; v++)
            STORE(row + v * LANES, add ? ADD(LOAD(row + v * LANES), sums[a][v]) : sums[a][v]);
    }
}

INLINE TARGET void NAMED(mix_rows)(float **to, const int n_to, float **from, int n_from,
                                   const float *factors, int to_step, int from_step, int width,
                                   int add, const float *ahead) {
    int j = 0;
#define MIX(n) NAMED(mix_tile)(to, n_to, from, n_from, factors, to_step, from_step, j, n, add, ahead)
    for (; j + TILE * LANES <= width; j += TILE * LANES) MIX(TILE);
    for (; j + 2 * LANES <= width; j += 2 * LANES) MIX(2);
    if (j < width) MIX(1);
#undef MIX
}

static TARGET void NAMED(mix)(float **to, int n_to, float **from, int n_from, const float *factors,
                              int to_step, int from_step, int width, int add, Upcoming *upcoming) {
    for (int a = 0; a < n_to; a += 4) {
        const float *ahead = take_upcoming(upcoming, to[a]);
#define ROWS(n) NAMED(mix_rows)(to + a, n, from, n_from, factors + a * to_step, to_step, from_step, width, add, ahead)
        if (n_to - a >= 4) ROWS(4);
        else if (n_to - a == 3) ROWS(3);
        else if (n_to - a == 2) ROWS(2);
        else ROWS(1);
#undef ROWS
    }
}

static TARGET float NAMED(residuals)(float *scores, const float *weights, int n, float rate) {
    float loss = 0;
#pragma omp simd reduction(+ : loss)
    for (int j = 0; j < n; j++) {
        float weight = weights[j];
        float margin = by_sign(weight, scores[j], -scores[j]);
        float e = exp_negative_abs(margin);
        scores[j] = rate * weight * by_sign(margin, e, 1) / (1 + e);
        loss += absolute(weight) * (log_one_plus(e) - by_sign(margin, 0, margin));
    }
    return loss;
}

static TARGET void NAMED(sigmoids)(float *to, const float *scores, int n) {
#pragma omp simd
    for (int j = 0; j < n; j++) {
        float e = exp_negative_abs(scores[j]);
        to[j] = by_sign(scores[j], 1, e) / (1 + e);
    }
}

static TARGET void NAMED(add_scaled)(float *to, float scale, const float *from, int n) {
#pragma omp simd
    for (int j = 0; j < n; j++) to[j] += scale * from[j];
}

static TARGET float NAMED(add_difference)(float *to, float scale, const float *a, const float *b, int n) {
    /* Four sums, since one would make each step wait for the last. */
    Vector sums[4] = {SPLAT(0), SPLAT(0), SPLAT(0), SPLAT(0)}, scales = SPLAT(scale);
    float totals[4];
    int j = 0;
#define STEP(k)                                                     \
    do {                                                            \
        Vector gap = FMA(SPLAT(-1), LOAD(b + j), LOAD(a + j));      \
        STORE(to + j, FMA(scales, gap, LOAD(to + j)));              \
        sums[k] = FMA(gap, gap, sums[k]);                           \
        j += LANES;                                                 \
    } while (0)
    while (j + 4 * LANES <= n)
        for (int k = 0; k < 4; k++) STEP(k);
    while (j + LANES <= n) STEP(0);
#undef STEP
    TOTALS(totals, sums);
    float squares = (totals[0] + totals[1]) + (totals[2] + totals[3]);
    for (; j < n; j++) {
        float gap = a[j] - b[j];
        to[j] += scale * gap;
        squares += gap * gap;
    }
    return squares;
}

#include "simd_terms.h"

static const Simd NAMED(simd) = {
    QUOTE(VARIANT),   NAMED(dots),       NAMED(mix),           NAMED(residuals),
    NAMED(sigmoids),  NAMED(add_scaled), NAMED(add_difference), NAMED(multiply),
    NAMED(dot),       NAMED(add_bytes),  NAMED(dot_bytes),     NAMED(rival_odds),
};

#undef VARIANT
#undef TARGET
#undef LANES
#undef TILE
#undef Vector
#undef SPLAT
#undef LOAD
#undef STORE
#undef ADD
#undef FMA
#undef TOTALS
