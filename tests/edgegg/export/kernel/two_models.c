/* Eight threads with small stacks call two models at once. Prints each row's two class indices. */
#include "first.h"
#include "second.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 200, THREADS = 8, STACK_BYTES = 128 * 1024 };

static float rows[ROWS][FIRST_FEATURES];
static int32_t alone[2][ROWS];

static void *compare(void *wrong)
{
    for (int round = 0; round < 20; round++) {
        int32_t found[ROWS];
        first_predict_batch(rows[0], ROWS, found);
        *(int *)wrong |= memcmp(found, alone[0], sizeof found) != 0;
        second_predict_batch(rows[0], ROWS, found);
        *(int *)wrong |= memcmp(found, alone[1], sizeof found) != 0;
        *(int *)wrong |= first_predict(rows[round]) != alone[0][round];
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;
    int wrong[THREADS] = {0};
    if (fread(rows, sizeof rows, 1, stdin) != 1)
        return 2;
    for (int row = 0; row < ROWS; row++) {
        alone[0][row] = first_predict(rows[row]);
        alone[1][row] = second_predict(rows[row]);
        printf("%d %d\n", (int)alone[0][row], (int)alone[1][row]);
    }
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (int t = 0; t < THREADS; t++)
        if (pthread_create(&threads[t], &small, compare, &wrong[t]))
            return 3;
    for (int t = 0; t < THREADS; t++)
        if (pthread_join(threads[t], NULL) || wrong[t])
            return 1;
    return 0;
}
