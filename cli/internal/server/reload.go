package server

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/projector"
)

// reread reads the command line and the files again, and compares them with the log's intent.
func (s *settings) reread(logged *projector.Intent, overwrite bool) (r api.Reading, _ error) {
	var warnings strings.Builder
	now, err := s.reload.Read(plainLogger(&warnings))
	if err != nil {
		return r, err
	}
	for line := range strings.Lines(warnings.String()) {
		r.Notes = append(r.Notes, strings.TrimSpace(line))
	}
	for _, flag := range slices.Sorted(maps.Keys(now.Reload.Fixed)) {
		if now.Reload.Fixed[flag] != s.reload.Fixed[flag] {
			r.Restart = append(r.Restart, flag)
		}
	}
	read := &ownSettings{now.Config, now.Given}
	read.Source, read.Observe = s.own.Source, logged.Config.Observe
	r.Config, r.Accept = logged.Config, func(applied bool) {
		s.latest.Store(read)
		if applied {
			s.applied.Store(read)
		}
	}
	if logged.Config.Source == "" { // there is no InfiniBand, or no master yet
		return r, nil
	}
	// A takeover may have kept a value that differs from ours. Reading the same file again does not undo that.
	last := s.applied.Load()
	whole := read.given.Overlay(logged.Config, read.Config)
	var kept []loggedSetting
	r.Config, kept = overlay(logged.Config, read.Config, func(setting loggedSetting) bool {
		isNew := !last.given.has(setting) || setting.differs(last.Config, read.Config)
		return read.given.has(setting) && (isNew || overwrite)
	})
	r.Config.Overwrites = overwrite && read.given["partitions"] && len(logged.PartitionEdits) > 0
	for _, setting := range loggedSettings {
		if setting.differs(logged.Config, r.Config) || r.Config.Overwrites && setting.flag == "partitions" {
			r.Changed = append(r.Changed, setting.flag)
		}
	}
	for _, setting := range kept {
		if read.given.has(setting) && setting.differs(r.Config, whole) {
			r.Notes = append(r.Notes, setting.flag+" stays as a takeover kept it; --overwrite applies this manager's")
		} else if last.given.has(setting) && !read.given.has(setting) {
			r.Notes = append(r.Notes, setting.flag+" is left out now, and so keeps its value")
		}
	}
	return r, nil
}

// plainLogger writes each message as a line for people.
func plainLogger(lines *strings.Builder) *slog.Logger {
	bare := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey {
			lines.WriteString(a.Value.String() + " ")
		}
		if a.Key == slog.TimeKey || a.Key == slog.LevelKey || a.Key == slog.MessageKey {
			return slog.Attr{}
		}
		return a
	}
	return slog.New(slog.NewTextHandler(lines, &slog.HandlerOptions{ReplaceAttr: bare}))
}

// reloadOnSignal answers each SIGHUP until ctx ends.
func (l *leaderTasks) reloadOnSignal(ctx context.Context) {
	for {
		select {
		case <-l.settings.reload.Signals:
		case <-ctx.Done():
			return
		}
		r, err := l.reload(ctx)
		if err != nil {
			l.logger.Error("the reload failed", "why", err)
			continue
		}
		for _, note := range slices.Concat(r.Notes, r.Lacking) {
			l.logger.Warn("about the reload", "note", note)
		}
		if len(r.LosePeers) > 0 {
			l.logger.Warn("hosts have lost peers by the reload", "hosts", api.Some(r.LosePeers))
		}
		if len(r.Restart) > 0 {
			l.logger.Warn("some settings take effect only at a restart", "settings", r.Restart)
		}
		l.logger.Info("reloaded", "changed", r.Changed)
	}
}

// reload is the command, except on a shared log's standby, which offers none.
func (l *leaderTasks) reload(ctx context.Context) (r api.ReloadResult, _ error) {
	service := l.offered.Load()
	if service != nil {
		return api.Reload.Call(ctx, service, api.ReloadRequest{User: "SIGHUP"})
	}
	read, err := l.settings.reread(new(projector.Intent), false)
	if err != nil {
		return r, err
	}
	read.Accept(false)
	r.Restart, r.Notes = read.Restart, append(read.Notes, api.StandbyReload)
	return r, nil
}
