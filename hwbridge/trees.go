package hwbridge

type grafts struct{}

// graft writes a little of the multicast tables that were decided.
func (b *Bridge) graft() (more bool, err error) { return false, nil }

// awaitsTrees says whether the router is about to decide on multicast.
func (b *Bridge) awaitsTrees() bool { return false }

func (w *wave) hushMulticast() error { return nil }
