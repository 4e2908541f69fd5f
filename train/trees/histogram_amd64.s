#include "go_asm.h"
#include "textflag.h"

// ADD adds Y0 to one feature's cell. R9 points to the row's groupBins, and a cell has 1<<5 bytes.
#define ADD(feature) \
	MOVBQZX feature(R9), AX; \
	SHLQ    $5, AX; \
	VADDPD  (feature*const_binCount*cell__size)(DI)(AX*1), Y0, Y1; \
	VMOVUPD Y1, (feature*const_binCount*cell__size)(DI)(AX*1)

// func accumulateAVX(histograms *groupHistograms, bins *groupBins, rows *int32, stats *rowStat, n int)
TEXT ·accumulateAVX(SB), NOSPLIT, $0-40
	MOVQ histograms+0(FP), DI
	MOVQ bins+8(FP), BX
	MOVQ rows+16(FP), SI
	MOVQ stats+24(FP), DX
	MOVQ n+32(FP), CX

	// X2 is the upper half of what each row adds to a cell: 1.0 for the count of rows, and 0 for the padding.
	MOVQ  $0x3ff0000000000000, AX
	VMOVQ AX, X2

next:
	// Start loading the bins of a later row.
	MOVLQSX     (4*const_prefetchDistance)(SI), R8
	PREFETCHT0  (BX)(R8*4)

	// Point R9 to this row's bins, and set Y0 to its target, its weight, 1.0 and 0.
	MOVLQSX     (SI), R8
	LEAQ        (BX)(R8*4), R9
	VMOVUPD     (DX), X0
	VINSERTF128 $1, X2, Y0, Y0
	ADD(0)
	ADD(1)
	ADD(2)
	ADD(3)

	ADDQ $4, SI
	ADDQ $rowStat__size, DX
	DECQ CX
	JNZ  next

	VZEROUPPER
	RET
