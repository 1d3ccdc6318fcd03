package hwbridge

// keyed is what we know of a port's table of partitions. The zero value is nothing.
type keyed struct{}

// partition gives ports the partitions that they should have.
func (w *wave) partition() error { return nil }
