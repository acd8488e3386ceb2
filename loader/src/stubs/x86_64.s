# The block of code of one slot. The handle is in %rdi. Only %rax, %r10 and %r11 are free, and the stack is never
# touched, so that the same instructions serve every signature, and one unwinding rule covers them all.

.macro stubs_begin
    .pushsection .text.ocl_loader_stubs, "ax", @progbits
    .balign 64
    .globl ocl_loader_stubs
    .hidden ocl_loader_stubs
ocl_loader_stubs:
    .cfi_startproc
.endm

.macro stubs_end
    .cfi_endproc
    .popsection
.endm

# The assembler stops if the code before this has grown past the offset.
.macro at_offset slot, offset
    .org ocl_loader_stubs + \slot * {block_size} + \offset, 0xCC
.endm

.macro entry_point name, slot, is_exported
    at_offset \slot, 0
    .if \is_exported
        .globl \name
    .endif
    .type \name, @function
    .size \name, {block_size}
\name:
.endm

# Leaves the handle's table in %rax, and the zero flag set if that has the ICD 2 tag.
.macro test_tag
    mov (%rdi), %rax
    cmpl ${tag_upper_half}, 4(%rax)
.endm

.macro by_handle name, slot, is_exported
    entry_point \name, \slot, \is_exported
    cmp {gates} + 8 * \slot(%rip), %rdi
    jbe .Lslow_\name
    test_tag
    jne .Ldirect_\name
    mov 8(%rdi), %rax
.Ldirect_\name:
    jmp *8 * \slot(%rax)
.Lslow_\name:
    jmp *{slow_ways} + 8 * \slot(%rip)

    # For a slot that every driver has.
    at_offset \slot, {plain_shortcut}
    test %rdi, %rdi
    jz .Lrouted_\name
    test_tag
    jne .Lplain_\name
.Licd2_\name:
    mov 8(%rdi), %rax
.Lplain_\name:
    jmp *8 * \slot(%rax)

    # For a slot that some ICD 1 driver lacks. The test is that of `proofs::has`.
    at_offset \slot, {guarded_shortcut}
    test %rdi, %rdi
    jz .Lrouted_\name
    test_tag
    je .Licd2_\name
    mov {multiplier}(%rip), %r10
    imul %rax, %r10
    shr ${bucket_shift}, %r10
    lea {proofs} + (\slot / 64) * {buckets} * 8 + (\slot % 64) / 8(%rip), %r11
    testb $(1 << (\slot % 8)), (%r11, %r10, 8)
    jz .Lrouted_\name
    jmp *8 * \slot(%rax)
.Lrouted_\name:
    jmp *{routed} + 8 * \slot(%rip)
.endm

.macro without_handle name, slot, is_exported
    entry_point \name, \slot, \is_exported
    jmp *{slow_ways} + 8 * \slot(%rip)
    at_offset \slot, {plain_shortcut}
    jmp *{routed} + 8 * \slot(%rip)
    at_offset \slot, {guarded_shortcut}
    jmp *{routed} + 8 * \slot(%rip)
.endm
