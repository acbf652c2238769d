/* A 16550 UART and RISC-V's machine timer. The board's file defines UART_BASE, UART_HZ,
 * MTIME_ADDRESS and MTIME_HZ. */
#include "board.h"

#define UART ((volatile uint8_t *)UART_BASE)

enum { DATA = 0, DIVISOR_LOW = 0, DIVISOR_HIGH = 1, LINE_CONTROL = 3, LINE_STATUS = 5 };
enum { EIGHT_BITS = 0x03, DIVISOR_LATCH = 0x80 };
enum { DATA_READY = 0x01, ROOM_TO_SEND = 0x20 };

uint32_t board_start(void)
{
    const uint32_t divisor = (UART_HZ + 8 * BAUD) / (16 * BAUD);
    UART[LINE_CONTROL] = DIVISOR_LATCH;
    UART[DIVISOR_LOW] = (uint8_t)divisor;
    UART[DIVISOR_HIGH] = (uint8_t)(divisor >> 8);
    UART[LINE_CONTROL] = EIGHT_BITS;
    return MTIME_HZ;
}

uint8_t board_read(void)
{
    while (!(UART[LINE_STATUS] & DATA_READY)) {
    }
    return UART[DATA];
}

void board_write(uint8_t byte)
{
    while (!(UART[LINE_STATUS] & ROOM_TO_SEND)) {
    }
    UART[DATA] = byte;
}

uint32_t board_ticks(void)
{
    return *(volatile uint32_t *)MTIME_ADDRESS;
}
