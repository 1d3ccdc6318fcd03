package events

// KeyOption names an option of opensm.conf that protects a fabric. The log has their names, never their values.
type KeyOption string

// The options.
const (
	MKey           KeyOption = "m_key"
	MKeyProtection KeyOption = "m_key_protection_level"
	MKeyLease      KeyOption = "m_key_lease_period"
	SMKey          KeyOption = "sm_key"
	SAKey          KeyOption = "sa_key"
)
