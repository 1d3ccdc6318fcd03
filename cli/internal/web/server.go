// Package web serves the API's queries over HTTP, and the console that is built on them. It only reads.
//
// The console's source is in src. `go test ./cli/internal/web -update` bundles it into static/console.js.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events/stream"
	"github.com/fabricctl/fabricctl/projector/drawing"
)

// Serving is the line of the log that has the link.
const Serving = "serving the console"

const apiPath = "/api/v1/"

// The limits, which docs/console.md states.
const (
	mostConnections = 2048
	mostStreams     = 256
	mostWaiting     = 512
	largestRequest  = 256 << 10 // bytes of a URL and its headers
	readTimeout     = 10 * time.Second
	queryTimeout    = time.Minute
	writeTimeout    = 30 * time.Second
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed static
var static embed.FS

// A Source answers queries, and has their log.
type Source interface {
	api.Caller
	Read(context.Context, func(*stream.Log) error) error
	// Yield lets a repair go first, and says whether answers take their time from a manager.
	Yield(context.Context) (managed bool)
}

// A Server serves one fabric.
type Server struct {
	listener *Listener
	access   *access
	handler  http.Handler
}

// New returns a server for those who have a token.
func New(listener *Listener, source Source, token, version string) *Server {
	s := &Server{listener: listener, access: newAccess(token, listener.certificate != nil)}
	turns, head := newTurns(source), &head{source: source}
	answers, calls := &answers{source: source, turns: turns, head: head}, http.NewServeMux()
	for _, query := range queries() {
		calls.Handle("GET "+apiPath+query.Name, gzhttp.GzipHandler(answers.handler(query)))
	}
	calls.Handle("GET "+apiPath+"events", &follower{source: source, turns: turns, head: head})
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(describe(version)) })
	calls.HandleFunc("GET "+apiPath+"openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		text, err := document()
		respond(w, answer{text: text}, api.Fault(err))
	})
	calls.HandleFunc("GET "+apiPath, func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such query: "+apiPath+"openapi.json lists them")
	})

	mux := http.NewServeMux()
	mux.Handle(apiPath, s.requireToken(calls))
	mux.HandleFunc("GET /signin/{code}", s.access.followLink)
	mux.HandleFunc("POST /signin", s.access.signIn)
	mux.Handle("GET /static/{file}", gzhttp.GzipHandler(http.FileServerFS(static)))
	mux.HandleFunc("GET /static/drawing.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "drawing.css", time.Time{}, strings.NewReader(drawing.Style))
	})
	for _, screen := range []string{"{$}", "map", "job", "whatif"} {
		mux.HandleFunc("GET /"+screen, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, static, "static/console.html")
		})
	}
	s.handler = mux
	return s
}

// Link returns the URL that signs one browser in.
func (s *Server) Link() string { return s.listener.origin() + "/signin/" + s.access.code }

func (s *Server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A page on another port of this host is of the same site, so the browser gives its requests our cookie.
		switch site := r.Header.Get("Sec-Fetch-Site"); {
		case site == "cross-site" || site == "same-site":
			refuse(w, http.StatusForbidden, "the request comes from a page of another origin")
		case !s.access.admits(r):
			refuseUnknown(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
		"Referrer-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	switch origin := r.Header.Get("Origin"); {
	case !s.listener.answersTo(r.Host):
		refuse(w, http.StatusForbidden, "the Host is neither loopback nor a name in the server's certificate")
	case origin != "" && !strings.EqualFold(origin, s.listener.scheme()+"://"+r.Host):
		refuse(w, http.StatusForbidden, "the request comes from a page of another origin")
	case r.ContentLength != 0:
		w.Header().Set("Connection", "close")
		refuse(w, http.StatusRequestEntityTooLarge, "the API only reads, and takes no body")
	default:
		s.handler.ServeHTTP(w, r)
	}
}

// Serve answers until ctx ends. Once it returns, the source may be closed.
func (s *Server) Serve(ctx context.Context) error {
	var open sync.RWMutex
	defer open.Lock() // waits for the requests under way
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if open.TryRLock() {
				defer open.RUnlock()
				s.ServeHTTP(w, r)
			}
		}),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ErrorLog:       log.New(io.Discard, "", 0), // anybody could fill the manager's log with failed handshakes
		MaxHeaderBytes: largestRequest, ReadHeaderTimeout: readTimeout,
		WriteTimeout: queryTimeout + writeTimeout, IdleTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { server.Close() })
	return server.Serve(s.listener)
}

// refuse answers with a problem, as RFC 9457 has them.
func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: why})
}
