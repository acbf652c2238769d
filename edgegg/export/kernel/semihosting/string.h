/* As much of <string.h> as the harness uses. */
#include <stddef.h>

void *memset(void *buffer, int value, size_t size);
size_t strlen(const char *text);
