package cli

import (
	"context"
	"log/slog"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/server"
)

// loggerFlags say what a server writes to standard error.
type loggerFlags struct {
	LogFormat string `enum:"text,json" default:"text" help:"The form of log lines: ${enum}."`

	LogLevel string `enum:"debug,info,warn,error" default:"info" help:"Least level: ${enum}. SUBNET UP always shows."`
}

func (f loggerFlags) logger(c *call) *slog.Logger {
	c.JSON = c.JSON || f.LogFormat == "json"
	var least slog.Level
	_ = least.UnmarshalText([]byte(f.LogLevel)) // the flag takes only its names
	return slog.New(levelFilter{c.logger().Handler(), least})
}

// A levelFilter drops the lines below a level, but for those that scripts wait for.
type levelFilter struct {
	slog.Handler
	least slog.Level
}

func (s levelFilter) Enabled(_ context.Context, level slog.Level) bool {
	return level >= min(s.least, slog.LevelInfo)
}

func (s levelFilter) Handle(ctx context.Context, line slog.Record) error {
	if line.Level < s.least && line.Message != server.SubnetUp && line.Message != server.Monitoring {
		return nil
	}
	return s.Handler.Handle(ctx, line)
}

func (s levelFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return levelFilter{s.Handler.WithAttrs(attrs), s.least}
}

func (s levelFilter) WithGroup(name string) slog.Handler {
	return levelFilter{s.Handler.WithGroup(name), s.least}
}

func (c *call) logger() *slog.Logger {
	// A node's description must not be able to pass for the line that scripts wait for.
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key != slog.MessageKey && strings.Contains(a.Value.String(), server.SubnetUp) {
			a.Value = slog.StringValue(strings.ReplaceAll(a.Value.String(), server.SubnetUp, "SUBNET_UP"))
		}
		return a
	}}
	if c.JSON {
		return slog.New(slog.NewJSONHandler(c.log, options))
	}
	return slog.New(slog.NewTextHandler(c.log, options))
}
