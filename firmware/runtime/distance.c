/* Squared distances from the point x to a vertex v. */

#define VERTEX(number) (vertices + (size_t)(number) * DIMENSIONS)

#ifdef __AVR__
static ALWAYS_INLINE uint32_t squared_gap(uint8_t a, uint8_t b)
{
    uint8_t gap = (uint8_t)(a - b);
    if (a < b)
        gap = (uint8_t)-gap;
    KEEP_NARROW(gap);
    unsigned square = (unsigned)gap * gap;
    KEEP_NARROW(square);
    return square;
}
#else
#define squared_gap(a, b) ((uint32_t)(((int32_t)(b) - (a)) * ((int32_t)(b) - (a))))
#endif
#define SQUARE(x, v, i) squared_gap((uint8_t)((x)[i] ^ (uint8_t)POINT_FLIP), READ_8((v)[i]))

#if HAS_SIMD && DIMENSIONS >= 4
#define BY_WORDS 1
#define POINT_WORD(x, i) (WORD_AT((x) + (i)) ^ POINT_FLIP)
#else
#define BY_WORDS 0
#endif

#if BY_WORDS || EDGES || !NARROW
static ALWAYS_INLINE uint32_t add_squares(const uint8_t *x, const uint8_t *v, size_t count,
                                          uint32_t sum)
{
    size_t i = 0;
#if BY_WORDS
    UNROLL(16)
    for (; i != count / 4 * 4; i += 4) {
        const uint32_t a = POINT_WORD(x, i), b = WORD_AT(v + i);
        const uint32_t gaps = BYTES_ABOVE(a, b) | BYTES_ABOVE(b, a);
        const uint32_t even = EVEN_BYTES(gaps), odd = ODD_BYTES(gaps);
        sum = ADD_PRODUCTS(even, even, sum);
        sum = ADD_PRODUCTS(odd, odd, sum);
    }
#endif
    UNROLL(16)
    for (; i != count; i++)
        sum += SQUARE(x, v, i);
    return sum;
}
#endif

/* Vertices are stored class by class, so a vertex's class is the first to end after it.
 * The vertex comes as its number times `stride`, which spares small processors a division. */
static inline int class_at(size_t position, size_t stride)
{
    size_t low = 0, high = CLASSES - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (READ_VERTEX_NUMBER(class_ends[middle]) * stride > position)
            high = middle;
        else
            low = middle + 1;
    }
    return (int)low;
}
