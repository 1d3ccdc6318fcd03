package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"golang.org/x/time/rate"
)

// serverLog passes on the server's warnings and errors, and keeps it from ending the process.
type serverLog struct {
	log   *slog.Logger
	fatal chan error

	clients *rate.Limiter // of the lines about one client, which thousands of bridges can cause at once
}

func newServerLog(log *slog.Logger) *serverLog {
	const perSecond, burst = 1, 100
	return &serverLog{log, make(chan error, 1), rate.NewLimiter(perSecond, burst)}
}

func (l *serverLog) write(level slog.Level, line string) {
	if !strings.Contains(line, " - cid:") || l.clients.Allow() {
		l.log.Log(context.Background(), level, "nats: "+line)
	}
}

func (l *serverLog) Noticef(string, ...any) {}
func (l *serverLog) Debugf(string, ...any)  {}
func (l *serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, v ...any) {
	l.write(slog.LevelWarn, fmt.Sprintf(format, v...))
}
func (l *serverLog) Errorf(format string, v ...any) {
	l.write(slog.LevelError, fmt.Sprintf(format, v...))
}

func (l *serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}
