package mad

import "github.com/fabricctl/fabricctl/events"

// KeysInBlock is how many entries of a table of partitions travel together.
const KeysInBlock = 32

// KeyBlock is a stretch of P_KeyTable. An entry whose number is 0 is free.
type KeyBlock [KeysInBlock]events.PKey

func (b *KeyBlock) layout(c codec) {
	for i := range b {
		bits(c, 16*uint(i), 16, &b[i])
	}
}

// DecodeKeyBlock reads the attribute.
func DecodeKeyBlock(data *Data) (b KeyBlock) {
	b.layout(codec{data: data})
	return b
}

// Encode writes the attribute.
func (b KeyBlock) Encode() (data Data) {
	b.layout(codec{&data, true})
	return data
}

// KeysAt returns the modifier for the KeyBlock that holds an index. Only a switch heeds the port.
func KeysAt(port events.Port, index int) Modifier {
	return Modifier(port)<<16 | Modifier(index/KeysInBlock)
}
