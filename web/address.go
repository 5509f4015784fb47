package web

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

// Address returns the IP address of whoever made a request.
func Address(r *http.Request) string { return address(r).String() }

func address(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // A listener for TCP gives no other form.
	return peer.Addr().Unmap().WithZone("")
}

// BehindProxies takes the caller's address from X-Forwarded-For as far as trusted
// proxies wrote it, and refuses what reached neither them nor us over HTTPS.
func BehindProxies(proxies []netip.Prefix, next http.Handler) http.Handler {
	if len(proxies) == 0 {
		return next
	}
	trusted := func(a netip.Addr) bool {
		return slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(a) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := address(r)
		if !trusted(caller) && r.TLS == nil {
			http.Error(w, "Address "+caller.String()+" is not among trusted_proxies.", http.StatusForbidden)
			return
		}
		if trusted(caller) && strings.EqualFold(r.Header.Get("X-Forwarded-Proto"), "http") {
			http.Error(w, "This server answers over HTTPS only.", http.StatusForbidden)
			return
		}
		for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
			before, err := netip.ParseAddr(strings.TrimSpace(hop))
			if err != nil || !trusted(caller) {
				break
			}
			caller = before.Unmap()
		}
		r.RemoteAddr = netip.AddrPortFrom(caller, 0).String()
		next.ServeHTTP(w, r)
	})
}

// Limit returns a guard that lets each IPv4 address, or IPv6 network, make so many
// requests a second. Addresses share a fixed number of buckets by a secret hash,
// so a flood of them costs no memory.
func Limit(perSecond rate.Limit, burst int) func(http.Handler) http.Handler {
	var buckets [4096]*rate.Limiter
	for i := range buckets {
		buckets[i] = rate.NewLimiter(perSecond, burst)
	}
	seed := maphash.MakeSeed()
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			caller := address(r)
			network, _ := caller.Prefix(min(caller.BitLen(), 64))
			if !buckets[maphash.Comparable(seed, network)%uint64(len(buckets))].Allow() {
				w.Header().Set("Retry-After", "1")
				http.Error(w, "Too many requests from your address. Try again in a moment.", http.StatusTooManyRequests)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
