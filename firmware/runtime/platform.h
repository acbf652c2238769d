/* What differs between processors and compilers. All are taken to shift a negative number right
 * by rounding down. */

#ifdef __AVR__
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define READ_8(constant) pgm_read_byte(&(constant))
#define READ_16(constant) pgm_read_word(&(constant))
#define READ_32(constant) pgm_read_dword(&(constant))
/* Left alone, GCC widens a product's factors to 32 bits and calls a routine to multiply them. */
#define KEEP_NARROW(variable) __asm__("" : "+r"(variable))
#else
#define IN_FLASH
#define READ_8(constant) (constant)
#define READ_16(constant) (constant)
#define READ_32(constant) (constant)
#define KEEP_NARROW(variable)
#endif

#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define SELDOM(condition) __builtin_expect(condition, 0)
#else
#define ALWAYS_INLINE inline
#endif

#if defined(__GNUC__) && __GNUC__ >= 8
#define PRAGMA(text) _Pragma(#text)
#define ALWAYS_UNROLL(times) PRAGMA(GCC unroll times)
#else
#define ALWAYS_UNROLL(times)
#endif
#ifdef __OPTIMIZE_SIZE__
#define UNROLL(times)
#else
#define UNROLL ALWAYS_UNROLL
#endif

/* Cortex-M4, M7, M33 and 32-bit Cortex-A work on the four bytes of a word at once. */
#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED) && \
    defined(__ARMEL__)
#define HAS_SIMD 1
#define WORD_ALIGNED __attribute__((aligned(4)))
typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned_word;
#define WORD_AT(bytes) (*(const unaligned_word *)(bytes))
/* Older compilers lack these instructions in <arm_acle.h>. */
#define ASSEMBLY(text, ...) \
    __extension__({ uint32_t r; __asm__(text : "=r"(r) : __VA_ARGS__); r; })
#define EVEN_BYTES(word) ASSEMBLY("uxtb16 %0, %1", "r"(word))
#define ODD_BYTES(word) ASSEMBLY("uxtb16 %0, %1, ror #8", "r"(word))
#define EVEN_SIGNED_BYTES(word) ASSEMBLY("sxtb16 %0, %1", "r"(word))
#define ODD_SIGNED_BYTES(word) ASSEMBLY("sxtb16 %0, %1, ror #8", "r"(word))
#define BYTES_ABOVE(a, b) ASSEMBLY("uqsub8 %0, %1, %2", "r"(a), "r"(b))
#define ADD_PRODUCTS(a, b, sum) ASSEMBLY("smlad %0, %1, %2, %3", "r"(a), "r"(b), "r"(sum))
#define ADD_BYTE_GAPS(a, b, sum) ASSEMBLY("usada8 %0, %1, %2, %3", "r"(a), "r"(b), "r"(sum))
#else
#define HAS_SIMD 0
#define WORD_ALIGNED
#endif

static ALWAYS_INLINE int8_t clip(int32_t value)
{
#if HAS_SIMD
    return (int8_t)ASSEMBLY("ssat %0, #8, %1", "r"(value));
#else
    return (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
#endif
}

/* This suits any alignment, and any language's rules on aliasing. */
static ALWAYS_INLINE void copy_bytes(void *to, const void *from, size_t count)
{
#if HAS_SIMD
    __builtin_memcpy(to, from, count);
#else
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
#endif
}
