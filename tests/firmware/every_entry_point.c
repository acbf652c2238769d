/* In place of the board program: takes a row of floats and one of counts, calls every entry point,
 * and sends back the answers, the stack that model_predict_q took, and the label. */
#include "board.h"
#include "model.h"

enum { PAINT = 0xC5, PAINTED = MODEL_STACK_BYTES + 64 };

static struct {
    float x[MODEL_FEATURES];
    int16_t counts[MODEL_FEATURES];
} row;
static int8_t codes[1 + MODEL_FEATURES];
static int32_t out[6];

static void measure_predict_q(const int8_t *q)
{
    volatile uint8_t *top;
#if defined(__AVR__)
    __asm__ volatile("cli\n in %A0, __SP_L__\n in %B0, __SP_H__\n adiw %0, 1" : "=w"(top));
#elif defined(__riscv)
    __asm__ volatile("mv %0, sp" : "=r"(top));
#else
    __asm__ volatile("mov %0, sp" : "=r"(top));
#endif
    for (int depth = 1; depth <= PAINTED; depth++)
        top[-depth] = PAINT;
    out[1] = model_predict_q(q, &out[2]);
    int used = PAINTED;
    while (top[-used] == PAINT)
        used--;
    out[5] = used;
}

int main(void)
{
    board_start();
    for (;;) {
        while (board_read() != REQUEST) {
        }
        board_write(REPLY);
        if (board_read() != PREDICT)
            continue;
        for (size_t i = 0; i < 6 * MODEL_FEATURES; i++)
            ((uint8_t *)&row)[i] = board_read();
        out[0] = model_predict(row.x);
        model_quantize(row.x, codes + 1); /* unaligned */
        void (*volatile measure)(const int8_t *) = measure_predict_q;
        measure(codes + 1);
        out[3] = model_predict_i16(row.counts, &out[4]);
        for (size_t i = 0; i < sizeof out; i++)
            board_write(((uint8_t *)out)[i]);
        for (const char *letter = model_label((int)out[1]); *letter; letter++)
            board_write((uint8_t)*letter);
        board_write('\n');
    }
}
