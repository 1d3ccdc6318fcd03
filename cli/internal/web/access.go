package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fabricctl/fabricctl/events/embedded"
)

const (
	linkLasts    = time.Hour
	sessionLasts = 30 * 24 * time.Hour
)

// access knows the three ways in: the token, a cookie that is signed with it, and the code of the link. The code
// works once, so it is worth nothing in a browser's history or an old log.
type access struct {
	token, code string
	codeEnds    time.Time
	codeUsed    atomic.Bool
	secure      bool
}

// TokenOf returns a data directory's token. If that can be neither read nor made, it returns one that nobody knows.
func TokenOf(data embedded.Dir, logger *slog.Logger) string {
	token, err := data.Token()
	if err != nil {
		logger.Warn("there is no token, so only the link signs in", "why", err)
		return rand.Text()
	}
	return token
}

func newAccess(token string, secure bool) *access {
	return &access{token: token, code: rand.Text(), codeEnds: time.Now().Add(linkLasts), secure: secure}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (a *access) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(a.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs by token, since a browser gives all ports of a host the same cookies.
func (a *access) cookieName() string { return "fabricctl-" + a.sign("cookie")[:8] }

func (a *access) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && same(strings.TrimSpace(token), a.token)
}

func (a *access) admits(r *http.Request) bool {
	if r.Header.Get("Authorization") != "" {
		return a.hasToken(r)
	}
	cookie, err := r.Cookie(a.cookieName())
	if err != nil {
		return false
	}
	ends, signature, _ := strings.Cut(cookie.Value, ".")
	seconds, err := strconv.ParseInt(ends, 10, 64)
	return err == nil && same(signature, a.sign(ends)) && time.Now().Unix() < seconds
}

// beginSession keeps no state, so a session outlasts a restart, and ends when the token is replaced.
func (a *access) beginSession(w http.ResponseWriter) {
	ends := strconv.FormatInt(time.Now().Add(sessionLasts).Unix(), 10)
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName(), Value: ends + "." + a.sign(ends), Path: "/", MaxAge: int(sessionLasts.Seconds()),
		HttpOnly: true, Secure: a.secure, SameSite: http.SameSiteStrictMode,
	})
}

// followLink leads to the console either way, which asks for the token if the link was of no use.
func (a *access) followLink(w http.ResponseWriter, r *http.Request) {
	fits := r.Method == http.MethodGet && same(r.PathValue("code"), a.code) && time.Now().Before(a.codeEnds)
	if fits && !a.codeUsed.Swap(true) {
		a.beginSession(w)
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a *access) signIn(w http.ResponseWriter, r *http.Request) {
	if !a.hasToken(r) {
		refuseUnknown(w)
		return
	}
	a.beginSession(w)
	w.WriteHeader(http.StatusNoContent)
}

func refuseUnknown(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	refuse(w, http.StatusUnauthorized, "give the text of keys/reader.token as Authorization: Bearer")
}
