package cli

import (
	"fmt"
	"os"
)

// Validate refuses what cannot be a key or a certificate, since the libraries read such files whole, and again
// for each connection. A file that cannot be read is left to the commands that need it.
func (f accessFlags) Validate() error {
	const largest = 1 << 20
	for _, path := range []string{f.Creds, f.TLSCA, f.TLSCert, f.TLSKey} {
		if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
			return fmt.Errorf("%s: a key or certificate must be a plain file of at most %d MiB", path, largest>>20)
		}
	}
	return nil
}
