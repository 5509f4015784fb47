package web

import (
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/time/rate"

	"github.com/tacit-auth/tacit/core/config"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Guard sets the headers that every answer carries. For an issuer on loopback it
// also refuses other host names, with which a web page could reach the server by
// rebinding its own.
func Guard(issuer *url.URL, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer") // addresses hold tokens
		h.Set("Cache-Control", "no-store")
		if issuer.Scheme == "https" {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		} else if r.Host != issuer.Host {
			if !config.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
				http.Error(w, "This server answers as "+issuer.String()+" only.", http.StatusMisdirectedRequest)
				return
			}
			// A browser keeps its key for one origin, so pages must all use the issuer's.
			if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
				http.Redirect(w, r, issuer.String()+r.URL.RequestURI(), http.StatusSeeOther) //nolint:gosec // It stays on the issuer.
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// Admitter returns a guard that bounds how fast strangers can make the server
// store something, and so how much.
func Admitter() func(http.Handler) http.Handler {
	const perSecond, burst = 100, 500
	limiter := rate.NewLimiter(perSecond, burst)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !limiter.Allow() {
				w.Header().Set("Retry-After", "1")
				http.Error(w, "Too many sign-ins at once. Try again in a moment.", http.StatusTooManyRequests)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
