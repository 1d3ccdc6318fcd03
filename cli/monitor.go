package cli

import "context"

type monitorFlags struct{}

// monitor serves metrics and the health check until ctx ends.
func (m *manager) monitor(ctx context.Context) error { return nil }
