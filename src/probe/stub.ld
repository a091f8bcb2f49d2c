/* One segment, with addresses equal to file offsets, as probe/area_layout.h asks. */

PHDRS {
	image PT_LOAD FILEHDR PHDRS FLAGS(5);
	unwind PT_GNU_EH_FRAME;
}

SECTIONS {
	. = SIZEOF_HEADERS;
	.text : { *(.text .text.* .rodata .rodata.*) } :image
	.eh_frame_hdr : { *(.eh_frame_hdr) } :image :unwind
	.eh_frame : { *(.eh_frame) } :image
	.unwanted : { *(.data .data.* .bss .bss.* .got .got.*) }
	/DISCARD/ : { *(.note.* .comment .debug_*) }
}

ASSERT(SIZEOF(.unwanted) == 0, "the stub can have no variables and no absolute addresses")
