/* A board whose serial port is standard input and output. */
#include "board.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t board_start(void)
{
    return 1000;
}

uint8_t board_read(void)
{
    const int byte = getchar();
    if (byte == EOF)
        exit(0);
    return (uint8_t)byte;
}

void board_write(uint8_t byte)
{
    putchar(byte);
}

uint32_t board_ticks(void)
{
    static uint32_t ticks = UINT32_MAX - 10;
    return ticks += 7;
}
