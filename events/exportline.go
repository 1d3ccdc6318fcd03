package events

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
)

const (
	seqOpens    = `{"seq":`
	storedOpens = `"stored":"`
	// Escaped, a byte may take six; and then there is its base64.
	longestLine = 8 * longestMessage
)

// exportLine returns a message as a line of an export. A message that has to be escaped no longer matches its sum,
// so its line also has the bytes that were stored.
func exportLine(m message) []byte {
	line, shown := fmt.Appendf(nil, "%s%d,%s", seqOpens, m.seq, m.loggedFields()), Escape(m.raw)
	if !bytes.Equal(shown, m.raw) {
		line = fmt.Appendf(line, `%s%s",`, storedOpens, base64.StdEncoding.EncodeToString(m.raw))
	}
	return append(append(line, shown[1:]...), '\n')
}

// unsealLine undoes exportLine.
func unsealLine(line []byte, expected Seq) (message, error) {
	rest, opens := bytes.CutPrefix(line, []byte(seqOpens))
	number, rest, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 64)
	if !opens || err != nil {
		return message{}, &Damage{expected, "should be on this line"}
	}
	logged, rest := cutLoggedFields(rest)
	raw, ok := storedBytes(rest)
	if !ok {
		return message{}, &Damage{expected, "does not match its stored bytes"}
	}
	m, damage := unseal(expected, raw)
	m.logged = logged
	m.seq = Seq(seq)
	if damage != nil {
		return m, damage
	}
	return m, nil
}

// storedBytes returns the message that the fields behind a line's sequence stand for.
func storedBytes(fields []byte) (raw []byte, ok bool) {
	rest, escaped := bytes.CutPrefix(fields, []byte(storedOpens))
	if !escaped {
		return append([]byte("{"), fields...), true
	}
	encoded, shown, _ := bytes.Cut(rest, []byte(`",`))
	raw, err := base64.StdEncoding.Strict().AppendDecode(nil, encoded)
	// They are compared as ASCII, since what counts as printable grows with each version of Unicode.
	none := func(rune) bool { return false }
	return raw, err == nil && bytes.Equal(escapeUnless(raw, none), escapeUnless(append([]byte("{"), shown...), none))
}
