package web

import (
	"net/http"
	"strings"

	"github.com/tacit-auth/tacit/core/store"
)

const (
	browserCookie = "tacit_browser"
	sessionCookie = "tacit_session"

	// browserCookieDays keeps tabs that a browser restores together from each getting their own.
	browserCookieDays = 400

	// SignedOut is the session cookie after a sign-out.
	SignedOut = "signed-out"
)

// Cookies are the two that Tacit sets. Scripts cannot read them.
type Cookies struct{ prefix string }

// CookiesFor gives them, under HTTPS, the prefix that keeps other subdomains from setting them.
func CookiesFor(issuer string) Cookies {
	if strings.HasPrefix(issuer, "https://") {
		return Cookies{prefix: "__Host-"}
	}
	return Cookies{}
}

// Browser returns the value that tells this browser's flows from another's, or "".
func (c Cookies) Browser(r *http.Request) string { return c.get(r, browserCookie) }

// MarkBrowser is [Cookies.Browser], and gives the browser and r a value if they have none.
func (c Cookies) MarkBrowser(w http.ResponseWriter, r *http.Request) string {
	value, fresh := c.Browser(r), store.NewToken()
	if len(value) == len(fresh) {
		return value
	}
	c.set(w, browserCookie, fresh, browserCookieDays*24*60*60)
	r.Header.Set("Cookie", c.prefix+browserCookie+"="+fresh+"; "+r.Header.Get("Cookie"))
	return fresh
}

// Session returns the browser's proof of its session, or "".
func (c Cookies) Session(r *http.Request) string { return c.get(r, sessionCookie) }

// SetSession replaces it.
func (c Cookies) SetSession(w http.ResponseWriter, value string) { c.set(w, sessionCookie, value, 0) }

func (c Cookies) get(r *http.Request, name string) string {
	cookie, err := r.Cookie(c.prefix + name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c Cookies) set(w http.ResponseWriter, name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is off only for an http issuer, which is on loopback.
		Name: c.prefix + name, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: c.prefix != "", SameSite: http.SameSiteLaxMode,
	})
}
