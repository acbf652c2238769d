/* The board program: answers the rows that arrive on the serial port. */
#include "board.h"
#include "model.h"

static uint16_t crc;

static uint8_t checked(uint8_t byte)
{
    crc = (uint16_t)(crc ^ (unsigned)byte << 8);
    for (uint8_t bit = 0; bit < 8; bit++)
        crc = (uint16_t)(crc & 0x8000 ? (unsigned)crc << 1 ^ CRC_POLYNOMIAL : (unsigned)crc << 1);
    return byte;
}

static uint8_t receive(void)
{
    return checked(board_read());
}

static void send(uint32_t number, uint8_t bytes)
{
    while (bytes--)
        board_write(checked((uint8_t)(number >> 8 * bytes)));
}

static void reply(uint8_t command, uint16_t first, uint32_t second, uint32_t third)
{
    board_write(REPLY);
    crc = CRC_START;
    send(command, 1);
    send(first, 2);
    send(second, 4);
    send(third, 4);
    send(crc, 2);
}

int main(void)
{
    static int8_t codes[MODEL_FEATURES];
    const uint32_t tick_hz = board_start();
    for (;;) {
        if (board_read() != REQUEST)
            continue;
        crc = CRC_START;
        const uint8_t command = receive();
        for (size_t i = 0; command == PREDICT && i < MODEL_FEATURES; i++)
            codes[i] = (int8_t)receive();
        receive();
        receive();

        if (crc == 0 && command == IDENTIFY) {
            reply(IDENTIFY, MODEL_FEATURES, MODEL_CHECKSUM, tick_hz);
        } else if (crc == 0 && command == PREDICT) {
            int32_t score;
            const uint32_t start = board_ticks();
            const int class_index = model_predict_q(codes, &score);
            const uint32_t ticks = board_ticks() - start;
            reply(PREDICT, (uint16_t)class_index, (uint32_t)score, ticks);
        } else {
            reply(REJECTED, 0, 0, 0);
        }
    }
}
