/* From reset to main, on Cortex-M and RISC-V. An AVR has avr-libc's own. */
#include <stdint.h>

/* From image.ld. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

static void halt(void)
{
    for (;;) {
    }
}

void start(void)
{
    const uint32_t *from = data_in_flash;
    for (uint32_t *word = data_start; word != data_end; word++)
        *word = *from++;
    for (uint32_t *word = bss_start; word != bss_end; word++)
        *word = 0;
    main();
    halt();
}

#ifdef __riscv
__asm__(".pushsection .reset, \"ax\"\n"
        "la sp, stack_top\n"
        "tail start\n"
        ".popsection");
#else
/* The stack, then the handlers of reset, NMI and hard fault. Nothing enables any other. */
static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors __attribute__((section(".reset"), used)) = {stack_top, {start, halt, halt}};
#endif
