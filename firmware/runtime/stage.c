/* The input stage: subtract the offset, multiply by the scale, round half to even, clip.
 *
 * Even floats go through it in integers, with float32's own roundings. So no compiler option or
 * rounding mode can change a code, and no firmware links floating-point routines on its account.
 */

/* A float32 is plus or minus SIGNIFICAND / 2^(150 - EXPONENT). That takes zero and the subnormal
 * numbers for about 2^-127, which no scale is large enough to show. */
#define SIGN_BIT UINT32_C(0x80000000)
#define INFINITY_BITS UINT32_C(0x7F800000)
#define EXPONENT(bits) ((int)((bits) >> 23 & 0xFF))
#define SIGNIFICAND(bits) (((bits) & UINT32_C(0x7FFFFF)) | UINT32_C(0x800000))

/* value / 2^shift, with a half going to the even side. */
#define ROUNDED(value, shift) \
    (((value) + ((INT32_C(1) << (shift) >> 1) - 1) + ((value) >> (shift) & 1)) >> (shift))

/* The code of value / 2^shift, for a value of 0 or from 2^7 to 2^26 in size. */
static ALWAYS_INLINE int8_t to_code(int32_t value, int shift)
{
    if (shift > 0) { /* any less, and it clips as it is */
        shift = shift > 27 ? 27 : shift;
        value = ROUNDED(value, shift);
    }
    return clip(value);
}

/* The code of (a + b) * scale, from the bits of finite floats. */
static int8_t code_sum(uint32_t a, uint32_t b, unsigned scale)
{
    const uint32_t larger = a << 1 > b << 1 ? a : b, smaller = a ^ b ^ larger;
    const int apart = EXPONENT(larger) - EXPONENT(smaller);
    uint32_t size = SIGNIFICAND(larger) << 6;
    if (apart < 30) {
        const uint32_t whole = SIGNIFICAND(smaller) << 6, kept = whole >> apart;
        const uint32_t addend = kept | (kept << apart != whole); /* lost bits still break a tie */
        size = (a ^ b) & SIGN_BIT ? size - addend : size + addend;
    }
    if (size == 0)
        return 0;
    int shift = 150 - EXPONENT(larger) - 1 + 134 - (int)(scale >> 7);
    for (; size < UINT32_C(1) << 30; size <<= 1)
        shift++;
    size = ROUNDED(size, 7) * ((scale & 127) | 128);
    if (size & SIGN_BIT)
        size = ROUNDED(size, 8), shift -= 8;
    else
        size = ROUNDED(size, 7), shift -= 7;
    return to_code(larger & SIGN_BIT ? -(int32_t)size : (int32_t)size, shift);
}

static int code_floats(const float *x, int8_t *q)
{
    for (size_t i = 0; i < FEATURES; i++) {
        uint32_t bits;
        copy_bytes(&bits, x + i, sizeof bits);
        if ((bits & ~SIGN_BIT) > INFINITY_BITS)
            return -1;
        if ((bits & ~SIGN_BIT) == INFINITY_BITS)
            q[i] = bits & SIGN_BIT ? INT8_MIN : INT8_MAX;
        else
            q[i] = code_sum(bits, READ_32(offsets[i % SCALES]) ^ SIGN_BIT,
                            READ_16(scales[i % SCALES]));
    }
    return 0;
}

#if TAKES_COUNTS
/* The same codes, sooner: here an offset is a whole number of halves, and no step rounds. */
static void code_counts(const int16_t *x, int8_t *q)
{
    for (size_t i = 0; i < FEATURES; i++) {
        const uint32_t offset = READ_32(offsets[i % SCALES]);
        const unsigned scale = READ_16(scales[i % SCALES]);
        int16_t count;
        int32_t halves = 0;
        copy_bytes(&count, x + i, sizeof count);
        if (EXPONENT(offset))
            halves = (int32_t)(SIGNIFICAND(offset) >> (149 - EXPONENT(offset)));
        halves = 2 * (int32_t)count + (offset & SIGN_BIT ? halves : -halves);
        q[i] = to_code(halves * (int32_t)((scale & 127) | 128), 135 - (int)(scale >> 7));
    }
}
#endif
