package cli

import "context"

// keepLIDFile keeps a current guid2lid in the data directory until ctx ends.
func (m *manager) keepLIDFile(ctx context.Context) error { return nil }
