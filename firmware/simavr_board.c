/* An Arduino in simavr, blank but for its bootloader: simavr_board MCU HZ BOOTLOADER.hex
 *
 * Standard input is the master of a pseudo-terminal, wired to UART0. As on the real board, opening
 * the port resets the chip.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_hex.h>

enum { PORT = STDIN_FILENO, STEPS_BETWEEN_POLLS = 2000 };

static avr_t *avr;
static avr_cycle_count_t last_traffic;
static int uart_has_room;

static avr_irq_t *uart(int line)
{
    return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), line);
}

static void on_output(avr_irq_t *irq, uint32_t value, void *unused)
{
    const uint8_t byte = (uint8_t)value;
    if (write(PORT, &byte, 1) == 1)
        last_traffic = avr->cycle;
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *unused)
{
    uart_has_room = irq == uart(UART_IRQ_OUT_XON) || !value;
}

static int port_events(int milliseconds)
{
    struct pollfd port = {PORT, POLLIN, 0};
    poll(&port, 1, milliseconds);
    return port.revents;
}

static void reset(void)
{
    uint32_t no_echo_and_no_sleep = 0;
    avr_reset(avr);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_and_no_sleep);
    uart_has_room = 0;
    last_traffic = avr->cycle;
}

static void serve_until_closed(void)
{
    for (;;) {
        /* Time stands still for a bootloader that waits, so a busy host never misses its turn. */
        const int quiet = avr->cycle - last_traffic > avr->frequency / 2;
        const int waiting = quiet && avr->pc >= avr->reset_pc;
        uint8_t byte;
        if (port_events(waiting ? -1 : 0) & POLLHUP)
            return;
        while (uart_has_room && port_events(0) == POLLIN && read(PORT, &byte, 1) == 1) {
            avr_raise_irq(uart(UART_IRQ_INPUT), byte);
            last_traffic = avr->cycle;
        }
        for (int step = 0; step < STEPS_BETWEEN_POLLS; step++)
            avr_run(avr);
    }
}

int main(int argc, char **argv)
{
    uint32_t size, origin;
    uint8_t *bootloader = argc == 4 ? read_ihex_file(argv[3], &size, &origin) : NULL;
    if (!bootloader || !(avr = avr_make_mcu_by_name(argv[1])))
        return EXIT_FAILURE;
    avr_init(avr);
    avr->frequency = (uint32_t)atol(argv[2]);
    avr_loadcode(avr, bootloader, size, origin);
    avr->reset_pc = origin;
    avr->codeend = avr->flashend;
    avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_output, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XON), on_flow, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), on_flow, NULL);

    for (const pid_t parent = getppid(); getppid() == parent; usleep(5000)) {
        if (!(port_events(0) & POLLHUP)) {
            reset();
            serve_until_closed();
        }
    }
    return EXIT_SUCCESS;
}
