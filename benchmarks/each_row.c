/* Calls a kernel one row at a time, as a sensor loop does, with no Python between the calls. */
#include <stddef.h>
#include <stdint.h>

void each_row(int (*predict)(const float *), size_t features, const float *x, size_t rows,
              int32_t *classes)
{
    for (size_t row = 0; row < rows; row++)
        classes[row] = predict(x + row * features);
}
