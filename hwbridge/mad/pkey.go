package mad

import "github.com/fabricctl/fabricctl/events"

// PKeyBlockSize is how many entries of a PKey table travel together.
const PKeyBlockSize = 32

// PKeyBlock is a stretch of P_KeyTable. An entry whose number is 0 is free.
type PKeyBlock [PKeyBlockSize]events.PKey

func (b *PKeyBlock) layout(c codec) {
	for i := range b {
		bits(c, 16*uint(i), 16, &b[i])
	}
}

// DecodePKeyBlock reads the attribute.
func DecodePKeyBlock(data *Data) (b PKeyBlock) {
	b.layout(codec{data: data})
	return b
}

// Encode writes the attribute.
func (b PKeyBlock) Encode() (data Data) {
	b.layout(codec{&data, true})
	return data
}

// PKeyModifier returns the modifier for the PKeyBlock that holds an index. Only a switch heeds the port.
func PKeyModifier(port events.Port, index int) Modifier {
	return Modifier(port)<<16 | Modifier(index/PKeyBlockSize)
}
