package web

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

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

// ByAddress holds a T for each IPv4 address, or IPv6 network. They share a fixed
// number by a secret hash, so a flood of addresses costs no memory.
type ByAddress[T any] struct {
	buckets [4096]T
	seed    maphash.Seed
}

// NewByAddress fills one.
func NewByAddress[T any](fresh func() T) *ByAddress[T] {
	b := &ByAddress[T]{seed: maphash.MakeSeed()}
	for i := range b.buckets {
		b.buckets[i] = fresh()
	}
	return b
}

// For returns that of a request's caller.
func (b *ByAddress[T]) For(r *http.Request) T {
	caller := address(r)
	network, _ := caller.Prefix(min(caller.BitLen(), 64))
	return b.buckets[maphash.Comparable(b.seed, network)%uint64(len(b.buckets))]
}

// Limit returns a guard that lets each address make so many requests a second.
func Limit(perSecond rate.Limit, burst int) func(http.Handler) http.Handler {
	limiters := NewByAddress(func() *rate.Limiter { return rate.NewLimiter(perSecond, burst) })
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !limiters.For(r).Allow() {
				Busy(w, r, http.StatusTooManyRequests, time.Second)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
