/* Code at `flash` and data in the 4 MB at `ram`, both given on the command line. */
ENTRY(start)
SECTIONS
{
    .text flash : { KEEP(*(.start)) *(.text*) *(.rodata* .srodata*) *(.ARM.exidx*) }
    .data ram : { *(.data* .sdata*) *(.bss* .sbss* COMMON) }
    stack_top = ram + 4M;
}
