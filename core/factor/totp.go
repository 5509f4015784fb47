package factor

import (
	"crypto/subtle"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

// Period is how long one TOTP code is shown (RFC 6238).
const Period = 30 * time.Second

// NewTOTP makes a secret with the parameters that every authenticator app supports.
func NewTOTP(site, user string) (*otp.Key, error) {
	return totp.Generate(totp.GenerateOpts{Issuer: "Tacit", AccountName: user + "@" + site})
}

// Step numbers the period that a time falls into.
func Step(t time.Time) int64 { return t.Unix() / int64(Period.Seconds()) }

// CodeAt returns the code of one step.
func CodeAt(secret string, step int64) (string, error) {
	return totp.GenerateCode(secret, time.Unix(step*int64(Period.Seconds()), 0))
}

// matchStep finds the step of a code, allowing one step of clock drift either way.
func matchStep(secret, code string, now time.Time) (step int64, ok bool, err error) {
	for s := Step(now) - 1; s <= Step(now)+1; s++ {
		want, err := CodeAt(secret, s)
		if err != nil {
			return 0, false, err
		}
		if subtle.ConstantTimeCompare([]byte(want), []byte(code)) == 1 {
			step, ok = s, true
		}
	}
	return step, ok, nil
}
