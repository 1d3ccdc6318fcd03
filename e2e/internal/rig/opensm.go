package rig

import (
	"os"
	"path/filepath"
)

// OpenSM starts OpenSM on a node. Its cache, with guid2lid, and its dumps are in the folder opensm.
func (s *Simulator) OpenSM(node string, args ...string) (*Process, error) {
	folder := filepath.Join(s.folder, "opensm")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	settings := filepath.Join(folder, "opensm.conf")
	if err := os.WriteFile(settings, []byte("force_log_flush TRUE\ndump_files_dir "+folder+"\n"), 0o600); err != nil {
		return nil, err
	}
	command := s.Command(append([]string{"opensm", "-F", settings, "-f", "stderr"}, args...)...)
	command.Env = append(command.Env, "SIM_HOST="+node, "OSM_CACHE_DIR="+folder)
	return Start(command)
}
