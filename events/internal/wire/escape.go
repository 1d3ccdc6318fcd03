package wire

import (
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape returns JSON or plain text with \uXXXX for each character that could act on a terminal or reorder a line,
// such as U+009B and U+202E. JSON means the same afterwards. Tabs and line feeds stay.
func Escape(text []byte) []byte {
	return escapeUnless(text, unicode.IsGraphic)
}

// escapeUnless leaves printable ASCII alone, and any other character that keep accepts. It may return text itself.
func escapeUnless(text []byte, keep func(rune) bool) []byte {
	var escaped []byte
	copied := 0
	for at := 0; at < len(text); {
		if c := text[at]; ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || !keep(r) {
			escaped = appendEscaped(append(escaped, text[copied:at]...), r)
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return text
	}
	return append(escaped, text[copied:]...)
}

func appendEscaped(text []byte, r rune) []byte {
	if r == '\r' { // JSON has it only as white space, where an escape is not allowed
		return append(text, ' ')
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		text = fmt.Appendf(text, `\u%04x`, unit)
	}
	return text
}
