package cli

import (
	"context"
	"log/slog"
)

// loggerFlags say what a server writes to standard error.
type loggerFlags struct {
	LogFormat string `enum:"text,json" default:"text" help:"The form of log lines: ${enum}."`
	LogLevel  string `enum:"debug,info,warn,error" default:"info" help:"The least level of log lines: ${enum}. SUBNET UP is always logged."`
}

func (f loggerFlags) logger(c *call) *slog.Logger {
	c.JSON = c.JSON || f.LogFormat == "json"
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	return slog.New(sieve{c.logger().Handler(), levels[f.LogLevel]})
}

// A sieve drops the lines below a level, but for those that scripts wait for.
type sieve struct {
	slog.Handler
	least slog.Level
}

func (s sieve) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(s.least, slog.LevelInfo)
}

func (s sieve) Handle(ctx context.Context, line slog.Record) error {
	if line.Level < s.least && line.Message != subnetUp && line.Message != monitoring {
		return nil
	}
	return s.Handler.Handle(ctx, line)
}

func (s sieve) WithAttrs(attrs []slog.Attr) slog.Handler {
	return sieve{s.Handler.WithAttrs(attrs), s.least}
}

func (s sieve) WithGroup(name string) slog.Handler { return sieve{s.Handler.WithGroup(name), s.least} }
