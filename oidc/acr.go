package oidc

import (
	"encoding/json"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/policy"
)

var levels = []policy.Level{policy.Basic, policy.Confirmed}

func acr(level policy.Level) string { return policy.ACRPrefix + string(level) }

// amr names the methods as RFC 8176 does, which has no value for behaviour.
func amr(method challenge.Method) []string {
	switch method {
	case challenge.Browser:
		return []string{"swk"}
	case challenge.Behaviour:
		return []string{"swk", "rba"}
	default:
		return []string{"swk", "otp"}
	}
}

// wantedLevel returns the first level that Tacit has among those that the client
// lists, in the claims parameter or else in acr_values. If it has none of them
// the request fails (RFC 9470), because a quietly lower acr makes clients loop.
func wantedLevel(acrValues []string, claims string) (policy.Level, error) {
	if claims != "" {
		var asked struct {
			IDToken struct {
				ACR struct {
					Value  string   `json:"value"`
					Values []string `json:"values"`
				} `json:"acr"`
			} `json:"id_token"`
		}
		if err := json.Unmarshal([]byte(claims), &asked); err != nil {
			return "", oidc.ErrInvalidRequest().WithDescription("the claims parameter is malformed")
		}
		if claim := asked.IDToken.ACR; claim.Value != "" {
			acrValues = []string{claim.Value}
		} else if len(claim.Values) > 0 {
			acrValues = claim.Values
		}
	}
	listed := false
	for _, value := range acrValues {
		listed = listed || value != ""
		for _, level := range levels {
			if value == acr(level) {
				return level, nil
			}
		}
	}
	if listed {
		return "", &oidc.Error{ErrorType: "unmet_authentication_requirements", Description: "none of the requested acr values can be met"}
	}
	return policy.Basic, nil
}
