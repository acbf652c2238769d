/* As much of <stdio.h> as the harness uses. */
#include <stddef.h>

typedef int FILE;
extern FILE stdin[1], stdout[1];

size_t fread(void *buffer, size_t size, size_t count, FILE *file);
size_t fwrite(const void *buffer, size_t size, size_t count, FILE *file);
int putchar(int character);
