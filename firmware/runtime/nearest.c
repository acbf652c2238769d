/* The rule `nearest`: the class of the nearest vertex, scored by its squared distance.
 *
 * Most vertices are far, and each form of `distance_below` finds that out early. It returns the
 * distance if that is below `best`, and otherwise `best` or more.
 */

#if !NARROW
static inline uint32_t distance_below(const uint8_t *x, const uint8_t *v, uint32_t best)
{
    uint32_t sum = 0;
    size_t i = 0;
    for (; i < DIMENSIONS / 16 * 16; i += 16) {
        sum = add_squares(x + i, v + i, 16, sum);
        if (sum >= best)
            return best;
    }
    return add_squares(x + i, v + i, DIMENSIONS % 16, sum);
}

#elif BY_WORDS
/* One instruction adds up the gaps in four dimensions, and n gaps that add up to s have squares
 * that add up to s * s / n or more. */
#define SCREENED (DIMENSIONS % 4 == 1 ? DIMENSIONS - 1 : DIMENSIONS)

static inline uint32_t distance_below(const uint8_t *x, const uint8_t *v, uint32_t best)
{
    uint32_t gaps = 0;
#if SCREENED <= 16 && SCREENED % 4 == 0 /* little larger than the loop */
    ALWAYS_UNROLL(16)
#else
    UNROLL(16)
#endif
    for (size_t i = 0; i < SCREENED / 4 * 4; i += 4)
        gaps = ADD_BYTE_GAPS(POINT_WORD(x, i), WORD_AT(v + i), gaps);
#if SCREENED % 4
    const unsigned counted_bits = 8 * (4 - SCREENED % 4);
    gaps = ADD_BYTE_GAPS(POINT_WORD(x, SCREENED - 4) >> counted_bits,
                         WORD_AT(v + SCREENED - 4) >> counted_bits, gaps);
#endif
    return SELDOM(gaps * gaps < SCREENED * best) ? add_squares(x, v, DIMENSIONS, 0) : best;
}

#else
/* Dimension by dimension, starting with those in which the vertices differ most. */
static inline uint32_t distance_below(const uint8_t *x, const uint8_t *v, uint32_t best)
{
    int32_t left = (int32_t)best;
#define SPEND(i)                                \
    if ((left -= (int32_t)SQUARE(x, v, i)) < 0) \
        return best;
    WIDEST_FIRST(SPEND)
    return best - (uint32_t)left;
}
#endif

static ALWAYS_INLINE int classify(const uint8_t *x, uint32_t *score)
{
    const uint8_t *nearest = vertices;
    uint32_t best = MAX_DISTANCE + 1;
    for (const uint8_t *v = vertices; v != VERTEX(VERTICES); v += DIMENSIONS) {
        const uint32_t found = distance_below(x, v, best);
        if (found < best)
            best = found, nearest = v;
    }
    *score = best;
    return class_at((size_t)(nearest - vertices), DIMENSIONS);
}
