package mad

import "fmt"

// Key is a secret that a packet shows: an M_Key, an SM_Key or an SA_Key.
type Key uint64

const keyAt = 24

// Format hides the key, however it is printed.
func (Key) Format(out fmt.State, _ rune) { fmt.Fprint(out, "(secret)") }

// MarshalText hides it from JSON and structured logs.
func (k Key) MarshalText() ([]byte, error) { return fmt.Append(nil, k), nil }

// Key returns the M_Key of a subnet management packet.
func (m *MAD) Key() Key { return Key(wire.Uint64(m[keyAt:])) }

// SetKey sets it.
func (m *MAD) SetKey(key Key) { wire.PutUint64(m[keyAt:], uint64(key)) }
