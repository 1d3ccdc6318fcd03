package mad

import "fmt"

// Key is a secret that a packet shows: an MKey, an SMKey or an SAKey.
type Key uint64

const mKeyAt = 24

// Format hides the key, however it is printed.
func (Key) Format(out fmt.State, _ rune) { fmt.Fprint(out, "(secret)") }

// MarshalText hides it from JSON and structured logs.
func (k Key) MarshalText() ([]byte, error) { return fmt.Append(nil, k), nil }

// MKey returns the MKey of an SMP.
func (m *MAD) MKey() Key { return Key(wire.Uint64(m[mKeyAt:])) }

// SetMKey sets it.
func (m *MAD) SetMKey(key Key) { wire.PutUint64(m[mKeyAt:], uint64(key)) }

// DefaultKey is OpenSM's SMKey and SAKey.
const DefaultKey Key = 1

// Secret says whether an SMKey or SAKey is a site's own. OpenSM before 3.2.1 sent its default with the bytes swapped.
func (k Key) Secret() bool { return k != 0 && k != DefaultKey && k != DefaultKey<<56 }

// HidesKey is the protection level at which a Get with a wrong MKey reads keys as 0. Above it the Get is dropped.
const HidesKey = 1

// KeyCheck is what an SMP may do, by its MKey.
type KeyCheck uint8

// The results of the check.
const (
	KeyPassed KeyCheck = iota
	KeyHidden          // it is answered, with keys as 0
	KeyFailed          // it is dropped
)

// CheckKey checks an SMP against the port's MKey.
func (p PortInfo) CheckKey(request *MAD) KeyCheck {
	switch {
	case p.MKey == 0 || request.MKey() == p.MKey:
		return KeyPassed
	case request.Method() != Get || p.MKeyProtectBits > HidesKey:
		return KeyFailed
	case p.MKeyProtectBits == HidesKey:
		return KeyHidden
	}
	return KeyPassed
}
