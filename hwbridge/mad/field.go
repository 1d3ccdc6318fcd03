package mad

// A field is a stretch of up to 64 bits of an attribute, counted from the first byte's top bit.
// It touches at most 8 bytes.
type field struct{ offset, width uint }

func (f field) span(data *Data) (bytes []byte, shift uint) {
	end := f.offset + f.width
	return data[f.offset/8 : (end+7)/8], -end % 8
}

func (f field) mask() uint64 { return 1<<f.width - 1 }

func load(bytes []byte) (word uint64) {
	for _, b := range bytes {
		word = word<<8 | uint64(b)
	}
	return word
}

type number interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// A codec moves fields in one direction, so that each attribute states its layout once.
type codec struct {
	data    *Data
	writing bool
}

func bits[N number](c codec, offset, width uint, value *N) {
	f := field{offset, width}
	bytes, shift := f.span(c.data)
	word := load(bytes)
	if !c.writing {
		*value = N(word >> shift & f.mask())
		return
	}
	word = word&^(f.mask()<<shift) | (uint64(*value)&f.mask())<<shift
	for i := len(bytes) - 1; i >= 0; i, word = i-1, word>>8 {
		bytes[i] = byte(word)
	}
}

func flag(c codec, offset uint, value *bool) {
	var bit uint8
	if *value {
		bit = 1
	}
	bits(c, offset, 1, &bit)
	*value = bit == 1
}
