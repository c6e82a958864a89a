/* Dot products of up to four queries with many rows, a byte to a number, kept where they pass a bar.
 *
 * A query's numbers lie within +-63 and every whole product fits 16 bits. So sums may be kept in
 * 16 bits, wrapping as they go, which makes AVX2 four times as quick as it is on floats.
 * All variants give exactly the same hits. `width` is a multiple of 32.
 */
#ifndef HMT_SCAN_H
#define HMT_SCAN_H

#include <stddef.h>
#include <stdint.h>

#define SCAN_QUERIES 4

typedef struct {
    const int8_t *numbers[SCAN_QUERIES];
    int16_t totals[SCAN_QUERIES]; /* the sum of each query's numbers */
    int16_t bars[SCAN_QUERIES];
    int n; /* the places after these repeat the last query, and may give hits too */
} ScanQueries;

typedef struct {
    int32_t row;
    int16_t query, score;
} Hit;

/* Returns the number of hits: products that reach their query's bar. */
typedef int (*Scan)(Hit *hits, const ScanQueries *queries, const int8_t *codes, int width,
                    const int32_t *rows, int n_rows);

static int scan_portable(Hit *hits, const ScanQueries *queries, const int8_t *codes, int width,
                         const int32_t *rows, int n_rows) {
    int n_hits = 0;
    for (int i = 0; i < n_rows; i++) {
        const int8_t *row = codes + (ptrdiff_t)rows[i] * width;
        for (int16_t q = 0; q < queries->n; q++) {
            const int8_t *query = queries->numbers[q];
            uint16_t sum = 0;
            for (int j = 0; j < width; j++) sum += (uint16_t)(row[j] * query[j]);
            if ((int16_t)sum >= queries->bars[q]) hits[n_hits++] = (Hit){rows[i], q, (int16_t)sum};
        }
    }
    return n_hits;
}

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>

/* With sums of the type __m256i, GCC copies each of them between registers at every step. */
typedef uint16_t Sums __attribute__((vector_size(32)));

#define FOLD(bits, a, b)                                                   \
    _mm256_add_epi16(_mm256_unpacklo_epi##bits((__m256i)(a), (__m256i)(b)), \
                     _mm256_unpackhi_epi##bits((__m256i)(a), (__m256i)(b)))
#define BYTES(address) _mm256_loadu_si256((const __m256i *)(address))

/* Eight products at a time: of one query with eight rows, or of four with two. */
__attribute__((target("avx2"), always_inline))
static inline int scan_tiles(Hit *hits, const ScanQueries *queries, const int8_t *codes, int width,
                             const int32_t *rows, int n_rows, const int n_queries) {
    /* The multiplication takes unsigned rows. Flipping the top bit adds 128, which `excess` undoes. */
    const __m256i top_bits = _mm256_set1_epi8(-128);
    const int step = 8 / n_queries;
    int16_t each[8], bars[8];
    for (int k = 0; k < 8; k++)
        each[k] = queries->totals[k % n_queries], bars[k] = queries->bars[k % n_queries];
    const __m128i excess = _mm_slli_epi16(_mm_loadu_si128((const __m128i *)each), 7);
    int n_hits = 0;
    for (int i = 0; i < n_rows; i += step) {
        const int8_t *starts[8];
        for (int r = 0; r < step; r++)
            starts[r] = codes + (ptrdiff_t)rows[i + r < n_rows ? i + r : i] * width;
        Sums sums[8] = {0};
        for (int j = 0; j < width; j += 32) {
            for (int r = 0; r < step; r++) {
                __m256i row = _mm256_xor_si256(BYTES(starts[r] + j), top_bits);
                for (int q = 0; q < n_queries; q++)
                    sums[r * n_queries + q] +=
                        (Sums)_mm256_maddubs_epi16(row, BYTES(queries->numbers[q] + j));
            }
        }
        __m256i low = FOLD(32, FOLD(16, sums[0], sums[1]), FOLD(16, sums[2], sums[3]));
        __m256i high = FOLD(32, FOLD(16, sums[4], sums[5]), FOLD(16, sums[6], sums[7]));
        __m256i all = FOLD(64, low, high);
        __m128i scores = _mm_add_epi16(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
        scores = _mm_sub_epi16(scores, excess);
        __m128i failed = _mm_cmpgt_epi16(_mm_loadu_si128((const __m128i *)bars), scores);
        int passed = ~_mm_movemask_epi8(failed) & 0x5555;
        if (!passed) continue;
        _mm_storeu_si128((__m128i *)each, scores);
        for (; passed; passed &= passed - 1) {
            int k = __builtin_ctz(passed) / 2, at = i + k / n_queries;
            if (at < n_rows) hits[n_hits++] = (Hit){rows[at], (int16_t)(k % n_queries), each[k]};
        }
    }
    return n_hits;
}

__attribute__((target("avx2")))
static int scan_avx2(Hit *hits, const ScanQueries *queries, const int8_t *codes, int width,
                     const int32_t *rows, int n_rows) {
    if (queries->n == 1) return scan_tiles(hits, queries, codes, width, rows, n_rows, 1);
    return scan_tiles(hits, queries, codes, width, rows, n_rows, SCAN_QUERIES);
}

#undef FOLD
#undef BYTES

static Scan choose_scan(int is_portable) { return is_portable ? scan_portable : scan_avx2; }
#else
static Scan choose_scan(int is_portable) { return scan_portable; }
#endif

#endif
