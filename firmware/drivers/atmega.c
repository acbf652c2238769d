/* An ATmega's USART0, and its Timer1 counting cycles. The board's file defines F_CPU. */
#include "board.h"

#include <avr/interrupt.h>
#include <avr/io.h>

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect)
{
    overflows++;
}

uint32_t board_start(void)
{
    UCSR0A = _BV(U2X0);
    UBRR0 = (F_CPU + 4 * BAUD) / (8 * BAUD) - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    TCCR1A = 0;
    TCCR1B = _BV(CS10);
    TIMSK1 = _BV(TOIE1);
    sei();
    return F_CPU;
}

uint8_t board_read(void)
{
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

void board_write(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

uint32_t board_ticks(void)
{
    cli();
    const uint16_t low = TCNT1;
    uint16_t high = overflows;
    if (bit_is_set(TIFR1, TOV1) && low < 0x8000) /* it wrapped, and the interrupt has yet to run */
        high++;
    sei();
    return (uint32_t)high << 16 | low;
}
