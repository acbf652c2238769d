/* One run of flash and one of RAM. The build defines flash_origin, ram_origin and stack_top, and
 * holds the sizes to the board's. */
ENTRY(start)

SECTIONS
{
    .text flash_origin : {
        KEEP(*(.reset))
        *(.text .text.* .rodata .rodata.* .srodata .srodata.*)
    }
    .ARM.exidx : { *(.ARM.exidx*) }
    data_in_flash = ALIGN(4);

    . = ram_origin;
    .data : AT(data_in_flash) {
        data_start = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(4);
        data_end = .;
    }
    .bss (NOLOAD) : ALIGN(4) {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.* COMMON)
        . = ALIGN(4);
        bss_end = .;
    }
}
