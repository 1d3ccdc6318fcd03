package embedded

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"os"

	"github.com/fabricctl/fabricctl/events/files"
)

const certificateFile = "server.pem"

// showCertificate leaves the server's certificate, if it has one, where commands find it.
func (d Dir) showCertificate(certificate []tls.Certificate) error {
	if len(certificate) == 0 {
		return os.RemoveAll(d.Path(certificateFile))
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate[0].Certificate[0]})
	return files.WriteBytes(d.Path(certificateFile), files.Private, text)
}

// Trust returns the settings that accept the directory's own server and no other, or nil if that has no TLS.
// They go by its very certificate, which need not name the address that it listens on.
func (d Dir) Trust() (*tls.Config, error) {
	text, err := os.ReadFile(d.Path(certificateFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	known, _ := pem.Decode(text)
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(peer tls.ConnectionState) error {
		if known == nil || !bytes.Equal(peer.PeerCertificates[0].Raw, known.Bytes) {
			return fmt.Errorf("the server's certificate is not %s", d.Path(certificateFile))
		}
		return nil
	}}, nil
}
