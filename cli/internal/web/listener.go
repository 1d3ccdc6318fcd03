package web

import (
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/netutil"
)

// A Listener is an address that is safe to serve on: loopback, or any with TLS.
type Listener struct {
	net.Listener
	host        string // as it was given
	certificate *tls.Certificate
}

// Listen takes HOST:PORT, and no certificate or one. A port alone is on loopback.
func Listen(address string, certificates []tls.Certificate) (*Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if !isLoopback(host) && len(certificates) == 0 {
		return nil, errors.New("off loopback the token would cross the network in the clear: give --tls-cert and --tls-key")
	}
	plain, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	l := &Listener{Listener: netutil.LimitListener(plain, mostConnections), host: host}
	if len(certificates) > 0 {
		l.certificate = &certificates[0]
		l.Listener = tls.NewListener(l.Listener, &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12})
	}
	return l, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (l *Listener) scheme() string {
	if l.certificate != nil {
		return "https"
	}
	return "http"
}

// answersTo checks a request's Host, so that a foreign name which is made to resolve to this address reads nothing.
// Any port will do, for an SSH tunnel's sake.
func (l *Listener) answersTo(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	return isLoopback(host) || l.certificate != nil && l.certificate.Leaf.VerifyHostname(host) == nil
}

// origin goes by a name that the certificate has, if there is one.
func (l *Listener) origin() string {
	host := l.host
	if l.certificate != nil && l.certificate.Leaf.VerifyHostname(host) != nil {
		names := l.certificate.Leaf.DNSNames
		for _, address := range l.certificate.Leaf.IPAddresses {
			names = append(names[:len(names):len(names)], address.String())
		}
		if len(names) > 0 {
			host = names[0]
		}
	}
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return l.scheme() + "://" + net.JoinHostPort(host, port)
}
