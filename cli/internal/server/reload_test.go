package server

import (
	"testing"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
)

func TestAReloadDoesNotUndoWhatATakeoverKeptMeanwhile(t *testing.T) {
	s, _ := upServer(t)
	leader := &leaderTasks{keeper: s.keeper, projection: s.projection, settings: s.settings}
	service := leader.service(&writer{log: s.keeper.log, disk: s.keeper.disk, term: t.Context()})
	tenant := events.Partition{Name: "kept", Key: 5, Kept: true}
	service.Manager.Reread = func(logged *projector.Intent, _ bool) (api.Reading, error) {
		read := api.Reading{Config: logged.Config, Changed: []string{"engine"}, Accept: func(bool) {}}
		read.Config.Engine = events.UpDown
		if len(logged.Config.Partitions) == 0 {
			kept := logged.Config
			kept.Partitions = append(projector.OpenPartitions(), tenant)
			must(service.Manager.Append(t.Context(), &kept))
		}
		return read, nil
	}
	result := must(api.Reload.Call(t.Context(), service, api.ReloadRequest{}))
	state := must(s.projection.At(t.Context(), projector.When{}))
	if state.Config.Engine != events.UpDown || len(state.Config.Partitions) != 2 || state.LastConfig() != result.Asked {
		t.Errorf("after event %d the settings are %+v", result.Asked, state.Config)
	}
}
