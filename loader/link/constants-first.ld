/* Adds to GNU ld's own script, which has read-only data on both sides of the code. With all of it in front, the library
   needs one mapping less, and the code still has pages of its own. */
SECTIONS {
    .rodata : { *(.rodata .rodata.*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { KEEP(*(.eh_frame)) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
} INSERT AFTER .rela.plt;
