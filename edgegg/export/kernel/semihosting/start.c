/* Runs the harness on a bare processor in QEMU, which loads the data and lends its own streams. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { OPEN = 0x01, WRITE = 0x05, READ = 0x06, EXIT = 0x18 };
enum { READ_BINARY = 1, APPEND_BINARY = 9 };
enum { FINISHED = 0x20026, FAULTED = 0x20023 };

FILE stdin[1], stdout[1];
int main(void);
void run(void);
void fault(void);

#ifdef __arm__
static uintptr_t request(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void start(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: switch the FPU on */
    __asm__ volatile("dsb\n isb");
#endif
    run();
}

extern char stack_top[];
__attribute__((section(".start"), used)) static const uintptr_t vectors[] = {
    (uintptr_t)stack_top, (uintptr_t)start, (uintptr_t)fault, (uintptr_t)fault};
#else
static uintptr_t request(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t a0 __asm__("a0") = operation, a1 __asm__("a1") = argument;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 0x1f\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
    return a0;
}

__asm__(".pushsection .start, \"ax\"\n .option push\n .option arch, +zicsr\n"
        ".globl start\n start: la sp, stack_top\n la t0, 1f\n csrw mtvec, t0\n"
        "li t0, 0x2000\n csrs mstatus, t0\n" /* switch the FPU on */
        "j run\n .balign 4\n 1: j fault\n .option pop\n .popsection");
#endif

static uintptr_t request3(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const uintptr_t arguments[] = {a, b, c};
    return request(operation, (uintptr_t)arguments);
}

static int open_file(const char *path, uintptr_t mode)
{
    return request3(OPEN, (uintptr_t)path, mode, strlen(path));
}

void run(void)
{
    *stdin = open_file("/dev/stdin", READ_BINARY);
    *stdout = open_file("/dev/stdout", APPEND_BINARY);
    request(EXIT, main() ? FAULTED : FINISHED);
}

void fault(void) { request(EXIT, FAULTED); }

/* The host answers with the bytes left over, and a pipe may take or give only some. */
static size_t transfer(uintptr_t operation, const FILE *file, uintptr_t buffer, size_t size)
{
    size_t left = size, before;
    do {
        before = left;
        left = request3(operation, *file, buffer + size - left, left);
    } while (left && left < before);
    return size - left;
}

size_t fread(void *buffer, size_t size, size_t count, FILE *file)
{
    return transfer(READ, file, (uintptr_t)buffer, size * count) / size;
}

size_t fwrite(const void *buffer, size_t size, size_t count, FILE *file)
{
    return transfer(WRITE, file, (uintptr_t)buffer, size * count) / size;
}

int putchar(int character)
{
    const char byte = character;
    return fwrite(&byte, 1, 1, stdout);
}

void *memset(void *buffer, int value, size_t size)
{
    while (size)
        ((char *)buffer)[--size] = value;
    return buffer;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
