/* Arm's CMSDK UART and timer. The board's file defines UART_BASE, TIMER_BASE and CLOCK_HZ. */
#include "board.h"

#define UART ((volatile uint32_t *)UART_BASE)
#define TIMER ((volatile uint32_t *)TIMER_BASE)

enum { DATA, STATE, UART_CTRL, BAUDDIV = 4 };
enum { TIMER_CTRL, VALUE, RELOAD };
enum { TX = 1, RX = 2 }; /* enabled, in UART_CTRL; full, in STATE */

uint32_t board_start(void)
{
    UART[BAUDDIV] = (CLOCK_HZ + BAUD / 2) / BAUD;
    UART[UART_CTRL] = TX | RX;
    TIMER[RELOAD] = UINT32_MAX;
    TIMER[VALUE] = UINT32_MAX;
    TIMER[TIMER_CTRL] = 1;
    return CLOCK_HZ;
}

uint8_t board_read(void)
{
    while (!(UART[STATE] & RX)) {
    }
    return (uint8_t)UART[DATA];
}

void board_write(uint8_t byte)
{
    while (UART[STATE] & TX) {
    }
    UART[DATA] = byte;
}

uint32_t board_ticks(void)
{
    return ~TIMER[VALUE]; /* it counts down */
}
