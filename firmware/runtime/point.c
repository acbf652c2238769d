/* From a row's codes to its point. Points and vertices hold each int8 coordinate plus 128. */

#if PROJECTED
#define POINT_BYTES DIMENSIONS
#define POINT_FLIP 0

static int32_t dot(const int8_t *q, const int8_t *row, uint32_t sum)
{
    size_t i = 0;
#if HAS_SIMD && FEATURES >= 4
    UNROLL(8) /* with more, the compiler would unpack a long row onto the stack */
    for (; i < FEATURES / 4 * 4; i += 4) {
        const uint32_t a = WORD_AT(q + i), b = WORD_AT(row + i);
        const uint32_t even_a = EVEN_SIGNED_BYTES(a), even_b = EVEN_SIGNED_BYTES(b);
        const uint32_t odd_a = ODD_SIGNED_BYTES(a), odd_b = ODD_SIGNED_BYTES(b);
        sum = ADD_PRODUCTS(even_a, even_b, sum);
        sum = ADD_PRODUCTS(odd_a, odd_b, sum);
    }
#endif
    UNROLL(16)
    for (; i < FEATURES; i++) {
        int product = q[i] * (int8_t)READ_8(row[i]);
        KEEP_NARROW(product);
        sum += (uint32_t)(int32_t)product;
    }
    return (int32_t)sum;
}

static const uint8_t *to_point(const int8_t *q, uint8_t *point)
{
    for (size_t i = 0; i < DIMENSIONS; i++) {
        const int32_t sum = dot(q, matrix + i * FEATURES, (uint32_t)READ_32(bias[i]));
        point[i] = (uint8_t)(clip(sum >> SHIFT) + 128);
    }
    return point;
}

#elif NARROW && !HAS_SIMD
#define POINT_BYTES DIMENSIONS
#define POINT_FLIP 0

static const uint8_t *to_point(const int8_t *q, uint8_t *point)
{
    UNROLL(16)
    for (size_t i = 0; i < DIMENSIONS; i++)
        point[i] = (uint8_t)(q[i] + 128);
    return point;
}

#else
/* The codes serve as they lie, and gain their 128 by a flip of the top bit as they are read. */
#define POINT_BYTES 1
#define POINT_FLIP UINT32_C(0x80808080)
#define to_point(q, point) ((void)(point), (const uint8_t *)(q))
#endif
