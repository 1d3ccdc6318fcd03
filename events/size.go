package events

import "context"

// Size returns how many bytes the log's events take on one server.
func (l *Log) Size(ctx context.Context) (uint64, error) {
	stream, err := l.js.Stream(ctx, l.fabric.Stream())
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Bytes, nil
}
