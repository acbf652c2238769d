/* What the board program needs of a board: a serial port at BAUD, 8N1, and a clock. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#include "protocol.h"

/* Starts the port and the clock, and returns the clock's ticks in a second. */
uint32_t board_start(void);

/* Both wait until they are done. */
uint8_t board_read(void);
void board_write(uint8_t byte);

/* Counts up, and wraps at 2^32. */
uint32_t board_ticks(void);

#endif
