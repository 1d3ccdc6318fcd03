package wire

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
)

const (
	seqOpens    = `{"seq":`
	loggedOpens = `"logged_ns":`
	storedOpens = `"stored":"`
	// MaxLineSize allows that an escaped byte may take six, and then there is its base64.
	MaxLineSize = 8 * MaxMessageSize
)

// ExportLine returns a message as a line of an export. A message that has to be escaped no longer matches its sum,
// so its line also has the bytes that were stored.
func ExportLine(m Message) []byte {
	line, shown := append(LineOpening(m.Seq), loggedFields(m.Logged)...), Escape(m.Raw)
	if !bytes.Equal(shown, m.Raw) {
		line = fmt.Appendf(line, `%s%s",`, storedOpens, base64.StdEncoding.EncodeToString(m.Raw))
	}
	return append(append(line, shown[1:]...), '\n')
}

// UnsealLine undoes ExportLine.
func UnsealLine(line []byte, expected Seq) (Message, error) {
	rest, opens := bytes.CutPrefix(line, []byte(seqOpens))
	number, rest, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseUint(string(number), 10, 64)
	if !opens || err != nil {
		return Message{}, &Damage{Seq: expected, Problem: "should be on this line"}
	}
	logged, rest := cutLoggedFields(rest)
	raw, ok := storedBytes(rest)
	if !ok {
		return Message{}, &Damage{Seq: expected, Problem: "does not match its stored bytes"}
	}
	m, damage := Unseal(expected, raw)
	m.Logged = logged
	m.Seq = Seq(seq)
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

// loggedFields returns what a line has of Event.Logged. The message's sum does not cover that, so it has its own.
func loggedFields(logged time.Time) []byte {
	if logged.IsZero() {
		return nil
	}
	field := fmt.Appendf(nil, "%s%d,", loggedOpens, logged.UnixNano())
	return fmt.Appendf(field, `"logged_sum":"%s",`, Checksum(field))
}

// cutLoggedFields undoes loggedFields. If they were changed it leaves them, and the line is then no event.
func cutLoggedFields(line []byte) (logged time.Time, rest []byte) {
	number, found := bytes.CutPrefix(line, []byte(loggedOpens))
	if !found {
		return time.Time{}, line
	}
	number, _, _ = bytes.Cut(number, []byte(","))
	nanoseconds, _ := strconv.ParseInt(string(number), 10, 64)
	logged = time.Unix(0, nanoseconds).UTC()
	return logged, bytes.TrimPrefix(line, loggedFields(logged))
}

// LineOpening returns how the line of a message begins.
func LineOpening(seq Seq) []byte { return fmt.Appendf(nil, "%s%d,", seqOpens, seq) }
