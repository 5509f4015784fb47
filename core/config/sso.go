package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tacit-auth/tacit/core/policy"
)

const (
	minSecretLength  = 16
	maxSelfEnrolment = 90 * 24 * time.Hour
)

var clientID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// Client is one [[client]] table: an application that uses OpenID Connect.
type Client struct {
	ID string `toml:"id"`
	// Secret is empty for a public client.
	Secret       string   `toml:"secret"`
	RedirectURIs []string `toml:"redirect_uris"`
	DefaultACR   string   `toml:"default_acr"`
	MinimumACR   string   `toml:"minimum_acr"`
	// Audience are the APIs that its access tokens are for, beside itself.
	Audience []string `toml:"audience"`
	// Origins are those of its pages that may send evidence with tacit.js.
	Origins []string `toml:"origins"`

	PostLogoutRedirectURIs []string `toml:"post_logout_redirect_uris"`
	BackchannelLogoutURI   string   `toml:"backchannel_logout_uri"`
}

// ACR is one [acr.NAME] table, which changes or adds a class.
type ACR struct {
	Level    policy.Level `toml:"level"`
	Values   []string     `toml:"values"`
	Lifetime Duration     `toml:"lifetime"`
}

// Upstream is the identity provider that gives the first factor.
type Upstream struct {
	// Name is what pages call it.
	Name         string   `toml:"name"`
	Issuer       string   `toml:"issuer"`
	ClientID     string   `toml:"client_id"`
	ClientSecret string   `toml:"client_secret"`
	Scopes       []string `toml:"scopes"`

	GroupsClaim string `toml:"groups_claim"`
	// Claims are passed on, beside the standard ones.
	Claims []string `toml:"claims"`
	// NameClaim and UnixClaim are trusted to name the user and their Unix account.
	NameClaim string `toml:"name_claim"`
	UnixClaim string `toml:"unix_claim"`

	// FallbackACR are the upstream's acr values that count as a fallback factor.
	FallbackACR []string `toml:"fallback_acr"`
	// MaxAge is how long its word on someone holds.
	MaxAge         Duration  `toml:"max_age"`
	SelfEnrolUntil time.Time `toml:"self_enrol_until"`
}

// The standard claims that are passed on, by scope.
var (
	ProfileClaims = []string{"name", "given_name", "family_name", "preferred_username", "picture", "locale"}
	EmailClaims   = []string{"email", "email_verified"}
)

// ownClaims are what Tacit itself says in a token.
var ownClaims = strings.Fields("iss sub aud exp iat nbf jti azp sid nonce acr amr auth_time at_hash c_hash client_id scope groups events active")

// Kept lists the claims that are stored and passed on.
func (u *Upstream) Kept() []string { return slices.Concat(ProfileClaims, EmailClaims, u.Claims) }

func (u *Upstream) fillIn() {
	if u == nil {
		return
	}
	u.Name, u.GroupsClaim = cmp.Or(u.Name, "your organisation"), cmp.Or(u.GroupsClaim, "groups")
	u.MaxAge.defaultTo(8 * time.Hour)
	if u.Scopes == nil {
		u.Scopes = []string{"profile", "email"}
	}
	if !slices.Contains(u.Scopes, "openid") {
		u.Scopes = slices.Insert(u.Scopes, 0, "openid")
	}
}

// Classes returns the default classes with the file's changes and additions.
func (c *Config) Classes() policy.Classes {
	classes := policy.DefaultClasses()
	for _, key := range slices.Sorted(maps.Keys(c.ACR)) {
		table, name := c.ACR[key], strings.ToLower(key)
		i := policy.Level(name).Rank()
		if i < 0 {
			level := policy.Level(strings.ToLower(string(table.Level)))
			i, classes = len(classes), append(classes, policy.Class{
				Name: name, Level: level, Values: []string{key}, Lifetime: policy.DefaultClasses()[max(level.Rank(), 0)].Lifetime,
			})
		}
		if len(table.Values) > 0 {
			classes[i].Values = table.Values
		}
		classes[i].Lifetime = cmp.Or(table.Lifetime.Duration, classes[i].Lifetime)
	}
	return classes
}

func (c *Config) checkClasses() []error {
	m, owners := mistakes{config: c}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(c.ACR)) {
		m.checkDuration("acr."+key+".lifetime", c.ACR[key].Lifetime, time.Second)
	}
	for _, class := range c.Classes() {
		m.table = "acr." + class.Name + "."
		if isDefault := policy.Level(class.Name).Rank() >= 0; isDefault && c.lines[m.table+"level"] != 0 {
			m.add("level", "the level of %q cannot be changed", class.Name)
		} else if class.Level.Rank() < 0 {
			m.add("level", "acr %q needs a level: basic, confirmed or strong", class.Name)
		}
		for _, value := range class.Values {
			if first, taken := owners[value]; taken {
				if c.lines.find(m.table) == 0 {
					m.table = "acr." + first + "."
				}
				m.add("values", "the value %q stands for two classes, %s and %s", value, first, class.Name)
			} else if len(strings.Fields(value)) != 1 || value != strings.TrimSpace(value) {
				m.add("values", "the acr value %q must be one word", value)
			}
			owners[value] = class.Name
		}
	}
	return m.found
}

func (m *mistakes) checkACR(key, name string) {
	if _, ok := m.config.Classes().Named(name); !ok && m.config.lines[m.table+key] != 0 {
		m.add(key, "there is no acr %q\nhint: use basic, confirmed, strong, or the name of an [acr.NAME] table", name)
	}
}

func (m *mistakes) checkAddresses(key, what string, addresses ...string) {
	for _, address := range addresses {
		if u, err := url.Parse(address); err != nil || !isWebAddress(u) || strings.ContainsAny(address, "#* \t") {
			m.add(key, "%s %q must be https, or http on this machine, with no fragment, space or wildcard", what, address)
		}
	}
}

func (c *Config) checkUpstream() []error {
	m, u := mistakes{config: c, table: "upstream."}, c.Upstream
	if u == nil {
		return nil
	}
	if m.checkAddresses("issuer", "the upstream's issuer", u.Issuer); u.ClientID == "" {
		m.add("client_id", "the upstream needs a client_id")
	}
	m.checkDuration("max_age", u.MaxAge, time.Second)
	for _, claim := range u.Claims {
		if slices.Contains(ownClaims, claim) {
			m.add("claims", "claim %q is Tacit's own to make, and cannot be passed on", claim)
		}
	}
	for _, acr := range u.FallbackACR {
		if acr == "" || strings.ContainsAny(acr, ", \t*") {
			m.add("fallback_acr", "fallback_acr %q is no acr value\nhint: give each value exactly, in quotes of its own", acr)
		}
	}
	if time.Until(u.SelfEnrolUntil) > maxSelfEnrolment {
		m.add("self_enrol_until", "self_enrol_until is more than 90 days away\nhint: until then, a stolen password is enough to enrol")
	}
	return m.found
}

func (c *Config) checkClients() []error {
	m := mistakes{config: c}
	if issuer, err := url.Parse(c.Issuer); err == nil && net.ParseIP(issuer.Hostname()) != nil && len(c.Clients) > 0 && c.Upstream == nil {
		m.add("issuer", "with no [upstream], people sign in with passkeys, and browsers make none for an IP address\nhint: give the issuer a host name, such as localhost")
	}
	for i, client := range c.Clients {
		m.table = fmt.Sprintf("client.%d.", i)
		if !clientID.MatchString(client.ID) {
			m.add("id", "a client needs an id of up to 64 letters, digits, dots, dashes and underscores")
		} else if slices.ContainsFunc(c.Clients[:i], func(other Client) bool { return other.ID == client.ID }) {
			m.add("id", "there is already a client %q", client.ID)
		}
		if c.lines[m.table+"secret"] != 0 && len(client.Secret) < minSecretLength {
			m.add("secret", "the secret of client %q is shorter than %d characters\nhint: make one with `openssl rand -hex 24`; a public client has no secret line", client.ID, minSecretLength)
		}
		if len(client.RedirectURIs) == 0 && client.Secret == "" {
			m.add("redirect_uris", "client %q needs redirect_uris or, if it is an API, a secret", client.ID)
		}
		m.checkAddresses("redirect_uris", "redirect URI", client.RedirectURIs...)
		m.checkAddresses("post_logout_redirect_uris", "redirect URI", client.PostLogoutRedirectURIs...)
		if client.BackchannelLogoutURI != "" {
			m.checkAddresses("backchannel_logout_uri", "logout URI", client.BackchannelLogoutURI)
		}
		for _, origin := range client.Origins {
			if u, err := url.Parse(origin); err != nil || !isWebAddress(u) || origin != strings.ToLower(u.Scheme+"://"+u.Host) || hasDefaultPort(u) || strings.Contains(origin, "*") {
				m.add("origins", "origin %q must be https://HOST[:PORT], or http on this machine, in lower case and with no path, wildcard or default port", origin)
			}
		}
		m.checkACR("default_acr", client.DefaultACR)
		m.checkACR("minimum_acr", client.MinimumACR)
	}
	return m.found
}
