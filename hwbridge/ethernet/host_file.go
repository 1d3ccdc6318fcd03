package ethernet

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"os"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/files"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// fileMode lets every application on the host read its ports.
const fileMode = 0o644

var errFile = errors.New("the ports file cannot be kept")

// A portsFile has the flows of registered jobs, for applications that set their own ports.
type portsFile struct {
	Host    events.Name      `json:"host"`
	Address netip.Addr       `json:"address"`
	Flows   []ethernet.Entry `json:"flows"`
}

// write replaces the file whole, and only if it differs, so that those who watch it are not notified in vain.
func (f portsFile) write(path string) error {
	text, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	text = append(stream.Escape(text), '\n')
	old, err := os.ReadFile(path)
	if err == nil && bytes.Equal(old, text) {
		return nil
	}
	return files.WriteBytes(path, fileMode, text)
}

// checkWritable begins to replace a file, and leaves it as it is.
func checkWritable(path string) error {
	enough := errors.New("it can be written")
	err := files.Write(path, fileMode, func(io.Writer) error { return enough })
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
