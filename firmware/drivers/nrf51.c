/* An nRF51's UART0 and TIMER0. The board's file defines TX_PIN and RX_PIN. */
#include "board.h"

#define CLOCK(offset) (*(volatile uint32_t *)(0x40000000u + (offset)))
#define UART(offset) (*(volatile uint32_t *)(0x40002000u + (offset)))
#define TIMER(offset) (*(volatile uint32_t *)(0x40008000u + (offset)))
#define GPIO(offset) (*(volatile uint32_t *)(0x50000000u + (offset)))

enum { HFCLKSTART = 0x000, HFCLKSTARTED = 0x100 };
enum { STARTRX = 0x000, STARTTX = 0x008, RXDRDY = 0x108, TXDRDY = 0x11C, ENABLE = 0x500 };
enum { PSELTXD = 0x50C, PSELRXD = 0x514, RXD = 0x518, TXD = 0x51C, BAUDRATE = 0x524 };
enum { START = 0x000, CAPTURE = 0x040, BITMODE = 0x508, PRESCALER = 0x510, CC = 0x540 };
enum { OUTSET = 0x508, DIRSET = 0x518, PIN_CNF = 0x700 };

#define CLOCK_HZ 16000000u

uint32_t board_start(void)
{
    CLOCK(HFCLKSTART) = 1; /* the crystal: the internal oscillator is too loose for a UART */
    while (!CLOCK(HFCLKSTARTED)) {
    }
    GPIO(OUTSET) = 1u << TX_PIN;
    GPIO(DIRSET) = 1u << TX_PIN;
    GPIO(PIN_CNF + 4 * RX_PIN) = 0; /* an input, connected */
    UART(PSELTXD) = TX_PIN;
    UART(PSELRXD) = RX_PIN;
    UART(BAUDRATE) = (uint32_t)(((uint64_t)BAUD << 32) / CLOCK_HZ + 0x800) & 0xFFFFF000u;
    UART(ENABLE) = 4;
    UART(STARTTX) = 1;
    UART(STARTRX) = 1;
    TIMER(BITMODE) = 3; /* 32 bits */
    TIMER(PRESCALER) = 0;
    TIMER(START) = 1;
    return CLOCK_HZ;
}

uint8_t board_read(void)
{
    while (!UART(RXDRDY)) {
    }
    UART(RXDRDY) = 0; /* first, since reading RXD raises it again if more bytes wait */
    return (uint8_t)UART(RXD);
}

void board_write(uint8_t byte)
{
    UART(TXDRDY) = 0;
    UART(TXD) = byte;
    while (!UART(TXDRDY)) {
    }
}

uint32_t board_ticks(void)
{
    TIMER(CAPTURE) = 1;
    return TIMER(CC);
}
